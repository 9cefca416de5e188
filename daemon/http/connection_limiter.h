/* Limits the number of connections and the time that a request may take, so that slow or many clients cannot
 * shut others out. libmicrohttpd only times out silence, and leaves a connection past its limit
 * unanswered. */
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

/* At the limit, rejects the connection that has waited longest without sending a request. That may be the new
 * one. */
ClientConnection *connection_limiter_admit(ConnectionLimiter *limiter, int socket);
/* Call this before the socket is closed. */
void connection_limiter_remove(ClientConnection *client);

/* Call these as a request progresses. The first three return FALSE if the connection has been rejected. */
gboolean connection_limiter_got_head(ClientConnection *client);
gboolean connection_limiter_got_body(ClientConnection *client, gsize length);
gboolean connection_limiter_got_all(ClientConnection *client);
void connection_limiter_answered(ClientConnection *client);

typedef struct {
    gint64 open;
    gint64 rejected; /* since the start */
} ConnectionCounts;

ConnectionCounts connection_limiter_count(ConnectionLimiter *limiter);
