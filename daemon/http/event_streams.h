/* Streams of server-sent events. A stream with nothing to send holds no thread: it sleeps until the main
 * loop's next tick. */
#pragma once

#include "daemon/http/request.h"

/* Call these two on the thread that runs the main loop. */
EventStreams *event_streams_new(void);
/* Ends every stream, and keeps new streams from sleeping. Call this before stopping the server, which cannot
 * stop while a stream sleeps. */
void event_streams_close(EventStreams *streams);
void event_streams_free(EventStreams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventStreams, event_streams_free)

/* Appends the events that are ready, if any. Returns FALSE if no more will follow. */
typedef gboolean (*StreamSource)(const Request *request, gpointer state, GString *text);

/* Replies with a stream. The stream takes ownership of `state`, and frees it with g_free. It ends when the
 * request's token is revoked. */
gboolean reply_stream(Request *request, StreamSource source, gpointer state, GError **error);

/* For use in a StreamSource. The client sends `id` as Last-Event-ID to resume after this event. */
void event_streams_append(GString *text, const char *name, gint64 id, const json_t *data);
