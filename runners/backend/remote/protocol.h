/* The protocol between the daemon's machine and a node, over the standard input and output of the agent. A
 * frame is one byte for its kind, a length of four bytes, and that much data.
 *
 *   node:   the greeting, HELLO
 *   daemon: SUBMISSION, any INPUT, END
 *   node:   any LOG; then ERROR, or else any ARTIFACTS and WORKSPACE, and RESULT
 *   daemon: hangs up. Hanging up earlier cancels the job
 *   node:   END, unless the cluster has signalled the agent. A result is accepted only after this END */
#pragma once

#include "matrix/model/json_codec.h"

#include <gio/gio.h>

typedef enum {
    FRAME_HELLO = 'H',
    FRAME_SUBMISSION = 'E',
    FRAME_INPUT = 'I', /* part of the archive of the seed or the workspace */
    FRAME_LOG = 'L',   /* an empty one is a heartbeat */
    FRAME_ERROR = 'T',
    FRAME_ARTIFACTS = 'A',
    FRAME_WORKSPACE = 'W',
    FRAME_RESULT = 'R',
    FRAME_END = '.',
} FrameKind;

/* Calls on a stream block. SIGTERM (see supervise.h) hangs up, and leaves `grace` seconds for reading. */
typedef struct {
    int in, out;
    gint64 deadline; /* on the monotonic clock */
    gint64 silence;  /* seconds that the other side may send nothing, or 0 for no limit */
    gint64 grace;
} ProtocolStream;

void protocol_hang_up(ProtocolStream *stream);

gboolean protocol_greet(ProtocolStream *stream, GError **error);
/* Skips any output before the greeting, because a cluster's prolog script may print. */
gboolean protocol_await_greeting(ProtocolStream *stream, GError **error);

gboolean protocol_send(ProtocolStream *stream, FrameKind kind, const void *data, gsize length,
                       GError **error);
gboolean protocol_send_json(ProtocolStream *stream, FrameKind kind, const json_t *json, GError **error);
/* Sends the file from `offset` up to the size that it has now, and moves `offset` there. */
gboolean protocol_send_file(ProtocolStream *stream, FrameKind kind, const char *path, gint64 *offset,
                            GError **error);

/* Passing the `deadline` or the `silence` limit is G_IO_ERROR_TIMED_OUT. */
GBytes *protocol_receive(ProtocolStream *stream, FrameKind *kind, GError **error);
/* A frame of any other kind is an error. */
json_t *protocol_receive_json(ProtocolStream *stream, FrameKind kind, GError **error);

json_t *frame_to_json(GBytes *frame, GError **error);
gboolean frame_append_to(GBytes *frame, const char *path, GError **error);
/* Sets the error for an unexpected or invalid frame, and returns FALSE. */
gboolean frame_fail_invalid(GError **error);
