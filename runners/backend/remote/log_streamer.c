#include "runners/backend/remote/log_streamer.h"

#include <poll.h>

#define SEND_EVERY_MS 100
#define HEARTBEAT_EVERY_TICKS 5

struct LogStreamer {
    ProtocolStream *stream;
    const char *log;
    gint64 offset;
    GThread *thread;
    GAsyncQueue *stop_queue; /* any item in this queue ends the thread */
    int disconnected;
    GError *error;
};

static gpointer run(gpointer context)
{
    LogStreamer *streamer = context;
    for (guint tick = 0;
         !streamer->error &&
         !g_async_queue_timeout_pop(streamer->stop_queue, SEND_EVERY_MS * G_TIME_SPAN_MILLISECOND);
         tick++) {
        if (protocol_send_file(streamer->stream, FRAME_LOG, streamer->log, &streamer->offset,
                               &streamer->error) &&
            tick % HEARTBEAT_EVERY_TICKS == 0)
            protocol_send(streamer->stream, FRAME_LOG, NULL, 0, &streamer->error);
        if (streamer->error || poll(&(struct pollfd){.fd = streamer->stream->in, .events = POLLIN}, 1, 0) > 0)
            g_atomic_int_set(&streamer->disconnected, TRUE);
    }
    return NULL;
}

LogStreamer *log_streamer_start(ProtocolStream *stream, const char *log, gint64 offset)
{
    LogStreamer *streamer = g_new(LogStreamer, 1);
    *streamer =
        (LogStreamer){.stream = stream, .log = log, .offset = offset, .stop_queue = g_async_queue_new()};
    streamer->thread = g_thread_new("log streamer", run, streamer);
    return streamer;
}

gboolean log_streamer_is_disconnected(LogStreamer *streamer)
{
    return g_atomic_int_get(&streamer->disconnected);
}

gboolean log_streamer_finish(LogStreamer *streamer, GError **error)
{
    g_async_queue_push(streamer->stop_queue, streamer);
    g_thread_join(streamer->thread);
    gboolean sent = !streamer->error &&
                    protocol_send_file(streamer->stream, FRAME_LOG, streamer->log, &streamer->offset, error);
    if (streamer->error)
        g_propagate_error(error, streamer->error);
    g_async_queue_unref(streamer->stop_queue);
    g_free(streamer);
    return sent;
}
