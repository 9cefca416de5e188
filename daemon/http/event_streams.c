#include "daemon/http/event_streams.h"

#include "daemon/http/reply.h"
#include "matrix/model/each.h"

#include <poll.h>

/* Half of the server's connections, so that other requests still get through. */
#define MAX_STREAMS 256
/* The limit for each token, and for all clients with no token together, so that none can shut the others
 * out. */
#define MAX_STREAMS_EACH 128
#define TICK_MS 200
/* A client that goes without closing its connection is noticed only when the connection is written to. */
#define HEARTBEAT (15 * G_TIME_SPAN_SECOND)
#define CLOSING_GRACE (2 * G_TIME_SPAN_SECOND)
#define SEND_BLOCK_BYTES (32 * 1024)

struct EventStreams {
    GMutex lock;
    GCond one_ended;
    GPtrArray *sleeping; /* MHD_Connection */
    guint tick;          /* a timer, while any stream sleeps */
    GPtrArray *open;     /* EventStream */
    gboolean closed;
};

typedef struct {
    EventStreams *streams;
    const Request *request; /* valid for as long as the stream is read */
    gint64 token;           /* or 0 */
    int socket;
    StreamSource source;
    gpointer state;
    GString *unsent;
    gboolean over;
    gint64 last_sent_at;
} EventStream;

EventStreams *event_streams_new(void)
{
    EventStreams *streams = g_new0(EventStreams, 1);
    g_mutex_init(&streams->lock);
    g_cond_init(&streams->one_ended);
    streams->sleeping = g_ptr_array_new();
    streams->open = g_ptr_array_new();
    return streams;
}

static void wake_all(EventStreams *streams)
{
    EACH (struct MHD_Connection, connection, streams->sleeping)
        MHD_resume_connection(connection);
    g_ptr_array_set_size(streams->sleeping, 0);
}

static gboolean on_tick(gpointer context)
{
    EventStreams *streams = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streams->lock);
    streams->tick = 0;
    wake_all(streams);
    return G_SOURCE_REMOVE;
}

void event_streams_close(EventStreams *streams)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streams->lock);
    streams->closed = TRUE;
    g_clear_handle_id(&streams->tick, g_source_remove);
    wake_all(streams);
    gint64 deadline = g_get_monotonic_time() + CLOSING_GRACE;
    while (streams->open->len > 0 && g_cond_wait_until(&streams->one_ended, &streams->lock, deadline))
        continue;
}

void event_streams_free(EventStreams *streams)
{
    g_ptr_array_unref(streams->sleeping);
    g_ptr_array_unref(streams->open);
    g_cond_clear(&streams->one_ended);
    g_mutex_clear(&streams->lock);
    g_free(streams);
}

void event_streams_append(GString *text, const char *name, gint64 id, const json_t *data)
{
    g_autofree char *document = encode_document(data);
    g_string_append_printf(text, "id: %" G_GINT64_FORMAT "\nevent: %s\ndata: %s\n\n", id, name, document);
}

/* The server does not watch the socket of a sleeping connection. */
static gboolean has_hung_up(const EventStream *stream)
{
    return poll(&(struct pollfd){.fd = stream->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

static void refill(EventStream *stream)
{
    const Request *request = stream->request;
    stream->over = has_hung_up(stream) ||
                   (request->token && !store_has_token(request->store, request->token->id)) ||
                   !stream->source(request, stream->state, stream->unsent);
    gint64 now = g_get_monotonic_time();
    if (stream->unsent->len == 0 && !stream->over && now - stream->last_sent_at >= HEARTBEAT)
        g_string_append(stream->unsent, ":\n\n");
    if (stream->unsent->len > 0)
        stream->last_sent_at = now;
}

static ssize_t suspend(const EventStream *stream)
{
    EventStreams *streams = stream->streams;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streams->lock);
    if (streams->closed)
        return MHD_CONTENT_READER_END_OF_STREAM;
    MHD_suspend_connection(stream->request->connection);
    g_ptr_array_add(streams->sleeping, stream->request->connection);
    if (!streams->tick)
        streams->tick = g_timeout_add(TICK_MS, on_tick, streams);
    return 0;
}

static ssize_t read_stream(void *context, G_GNUC_UNUSED uint64_t position, char *buffer, size_t room)
{
    EventStream *stream = context;
    if (stream->unsent->len == 0 && !stream->over)
        refill(stream);
    if (stream->unsent->len == 0)
        return stream->over ? MHD_CONTENT_READER_END_OF_STREAM : suspend(stream);
    gsize length = MIN(room, stream->unsent->len);
    memcpy(buffer, stream->unsent->str, length);
    g_string_erase(stream->unsent, 0, (gssize)length);
    return (ssize_t)length;
}

static void end_stream(void *context)
{
    g_autofree EventStream *stream = context;
    g_free(stream->state);
    g_string_free(stream->unsent, TRUE);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->streams->lock);
    g_ptr_array_remove_fast(stream->streams->open, stream);
    g_cond_signal(&stream->streams->one_ended);
}

static gboolean check_room(const EventStreams *streams, gint64 token, GError **error)
{
    int all = 0, held = 0;
    EACH (const EventStream, stream, streams->open) {
        if (has_hung_up(stream))
            continue;
        all++;
        held += stream->token == token;
    }
    if (held >= MAX_STREAMS_EACH)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%d streams are open %s, which is the limit; %s",
                           MAX_STREAMS_EACH, token ? "with this token" : "without a token",
                           token ? "close some" : "send one, or try later");
    return all < MAX_STREAMS ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%d streams are open, which is the limit; try later",
                       MAX_STREAMS);
}

gboolean reply_stream(Request *request, StreamSource source, gpointer state, GError **error)
{
    EventStreams *streams = request->shared->streams;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streams->lock);
    gint64 token = request->token ? request->token->id : 0;
    if (!check_room(streams, token, error)) {
        g_free(state);
        return FALSE;
    }
    EventStream *stream = g_new(EventStream, 1);
    /* Sending some text at once makes proxies pass on the response's headers without delay. */
    *stream = (EventStream){
        .streams = streams,
        .request = request,
        .token = token,
        .socket = MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .source = source,
        .state = state,
        .unsent = g_string_new("retry: 1000\n\n"),
        .last_sent_at = g_get_monotonic_time(),
    };
    g_ptr_array_add(streams->open, stream);
    reply_with(request, MHD_HTTP_OK, "text/event-stream",
               MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_BLOCK_BYTES, read_stream, stream,
                                                 end_stream));
    reply_header(request, "X-Accel-Buffering", "no");
    return TRUE;
}
