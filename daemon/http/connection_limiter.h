/* Keeps clients that are slow, or many, from shutting others out. libmicrohttpd times only silence, and
 * leaves a connection past its limit unanswered. */
#pragma once

#include <glib.h>

#define MAX_OPEN_CONNECTIONS 512

typedef struct ConnectionLimiter ConnectionLimiter;
/* One connection. */
typedef struct ClientConnection ClientConnection;

/* Call these two on the thread that runs the main loop. Any thread may call the rest. */
ConnectionLimiter *connection_limiter_new(gint64 request_seconds);
void connection_limiter_free(ConnectionLimiter *limiter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConnectionLimiter, connection_limiter_free)

/* With no room, whoever has gone longest without sending a request is turned away, which may be this one. */
ClientConnection *connection_limiter_admit(ConnectionLimiter *limiter, int socket);
/* Before the socket is closed. */
void connection_limiter_remove(ClientConnection *client);

/* These follow a request's way. Each that can returns FALSE if the connection has been turned away. */
gboolean connection_limiter_got_head(ClientConnection *client);
gboolean connection_limiter_got_body(ClientConnection *client, gsize length);
gboolean connection_limiter_got_all(ClientConnection *client);
void connection_limiter_answered(ClientConnection *client);

typedef struct {
    gint64 open;
    gint64 rejected; /* since the start */
} ConnectionCounts;

ConnectionCounts connection_limiter_count(ConnectionLimiter *limiter);
