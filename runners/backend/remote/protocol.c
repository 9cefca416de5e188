#include "runners/backend/remote/protocol.h"

#include "matrix/model/error.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define GREETING "\001heddle\n"
#define MAX_PROLOG_BYTES (1 << 20)
#define MAX_FRAME_BYTES (256 << 20)
#define CHUNK_BYTES (256 << 10)
/* The poll needs a time-out, because a signal that comes just before it does not interrupt it. */
#define POLL_MS 500

static gboolean fail_with(GError **error, GIOErrorEnum code, const char *message)
{
    g_set_error_literal(error, G_IO_ERROR, code, message);
    return FALSE;
}

void protocol_hang_up(ProtocolStream *stream)
{
    if (stream->out >= 0)
        close(stream->out);
    stream->out = -1;
}

static gboolean await(ProtocolStream *stream, short event, GError **error)
{
    for (gint64 start = g_get_monotonic_time(), now = start;; now = g_get_monotonic_time()) {
        if (supervise_is_cancelled()) {
            protocol_hang_up(stream);
            stream->deadline = MIN(stream->deadline, now + stream->grace * G_TIME_SPAN_SECOND);
        }
        struct pollfd side = {.fd = event == POLLIN ? stream->in : stream->out, .events = event};
        if (side.fd < 0)
            return fail_with(error, G_IO_ERROR_CANCELLED, "stopped");
        if (now >= stream->deadline)
            return fail_with(error, G_IO_ERROR_TIMED_OUT, "it was not done in time");
        if (poll(&side, 1, POLL_MS) > 0)
            return TRUE;
        if (stream->silence && now - start >= stream->silence * G_TIME_SPAN_SECOND)
            return fail_with(error, G_IO_ERROR_TIMED_OUT, "it fell silent");
    }
}

static gboolean transfer(ProtocolStream *stream, short event, char *data, gsize length, GError **error)
{
    while (length > 0) {
        if (!await(stream, event, error))
            return FALSE;
        ssize_t done = event == POLLIN ? read(stream->in, data, length) : write(stream->out, data, length);
        if (done < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (done <= 0)
            return fail_with(error, G_IO_ERROR_CLOSED, "the connection ended");
        data += done;
        length -= done;
    }
    return TRUE;
}

gboolean protocol_greet(ProtocolStream *stream, GError **error)
{
    return transfer(stream, POLLOUT, GREETING, strlen(GREETING), error);
}

gboolean protocol_await_greeting(ProtocolStream *stream, GError **error)
{
    g_autoptr(GString) received = g_string_new(NULL);
    for (char byte; received->len < MAX_PROLOG_BYTES;) {
        if (!transfer(stream, POLLIN, &byte, 1, error))
            return FALSE;
        g_string_append_c(received, byte);
        if (received->len >= strlen(GREETING) &&
            g_str_equal(received->str + received->len - strlen(GREETING), GREETING))
            return TRUE;
    }
    return frame_fail_invalid(error);
}

gboolean protocol_send(ProtocolStream *stream, FrameKind kind, const void *data, gsize length, GError **error)
{
    guint8 head[] = {kind, length >> 24, length >> 16, length >> 8, length};
    if (length > MAX_FRAME_BYTES)
        return fail_with(error, G_IO_ERROR_MESSAGE_TOO_LARGE, "a message passes the limit of 256 MiB");
    return transfer(stream, POLLOUT, (char *)head, sizeof head, error) &&
           transfer(stream, POLLOUT, (char *)data, length, error);
}

gboolean protocol_send_json(ProtocolStream *stream, FrameKind kind, const json_t *json, GError **error)
{
    g_autofree char *text = encode_document(json);
    return protocol_send(stream, kind, text, strlen(text), error);
}

static gboolean send_range(ProtocolStream *stream, FrameKind kind, int file, gint64 *offset, gint64 end,
                           GError **error)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    while (*offset < end) {
        ssize_t length = pread(file, chunk, CHUNK_BYTES, *offset);
        if (length <= 0)
            return fs_fail(error, "read", "what was to be sent");
        if (!protocol_send(stream, kind, chunk, length, error))
            return FALSE;
        *offset += length;
    }
    return TRUE;
}

gboolean protocol_send_file(ProtocolStream *stream, FrameKind kind, const char *path, gint64 *offset,
                            GError **error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fs_fail(error, "read", path);
    gboolean sent = send_range(stream, kind, file, offset, lseek(file, 0, SEEK_END), error);
    close(file);
    return sent;
}

GBytes *protocol_receive(ProtocolStream *stream, FrameKind *kind, GError **error)
{
    guint8 head[5];
    if (!transfer(stream, POLLIN, (char *)head, sizeof head, error))
        return NULL;
    gsize length = (gsize)head[1] << 24 | head[2] << 16 | head[3] << 8 | head[4];
    if (length > MAX_FRAME_BYTES) {
        frame_fail_invalid(error);
        return NULL;
    }
    *kind = head[0];
    g_autofree char *data = g_malloc(length);
    return transfer(stream, POLLIN, data, length, error) ? g_bytes_new_take(g_steal_pointer(&data), length)
                                                         : NULL;
}

json_t *protocol_receive_json(ProtocolStream *stream, FrameKind kind, GError **error)
{
    FrameKind found;
    g_autoptr(GBytes) frame = protocol_receive(stream, &found, error);
    return frame && (found == kind || frame_fail_invalid(error)) ? frame_to_json(frame, error) : NULL;
}

json_t *frame_to_json(GBytes *frame, GError **error)
{
    json_t *json = json_loadb(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), 0, NULL);
    if (!json)
        frame_fail_invalid(error);
    return json;
}

gboolean frame_append_to(GBytes *frame, const char *path, GError **error)
{
    gsize length;
    const void *data = g_bytes_get_data(frame, &length);
    if (length == 0)
        return TRUE;
    FILE *file = fopen(path, "ae");
    gboolean written = file && fwrite(data, 1, length, file) == length;
    return (file && fclose(file) == 0 && written) || fs_fail(error, "write", path);
}

gboolean frame_fail_invalid(GError **error)
{
    return fail_with(error, G_IO_ERROR_INVALID_DATA, "what it sent makes no sense");
}
