/* Server-sent events. A stream with nothing to say holds no thread: it sleeps until the main loop's next
 * tick. */
#pragma once

#include "daemon/http/request.h"

/* Call these two on the thread that runs the main loop. */
EventStreams *event_streams_new(void);
/* Ends every stream, and lets no other sleep. Call it before the server stops, which it cannot while one
 * does. */
void event_streams_close(EventStreams *streams);
void event_streams_free(EventStreams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventStreams, event_streams_free)

/* Appends what there is to say now, if anything. Returns FALSE if that is the last. */
typedef gboolean (*StreamSource)(const Request *request, gpointer state, GString *text);

/* Replies with a stream, which takes over the state and frees it with g_free. It ends when the request's
 * token is revoked. */
gboolean reply_stream(Request *request, StreamSource source, gpointer state, GError **error);

/* For a source. `id` is what the client sends as Last-Event-ID to go on after this event. */
void event_streams_append(GString *text, const char *name, gint64 id, const json_t *data);
