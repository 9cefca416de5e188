/* What the daemon's machine and a node say to each other, over the standard input and output of the node's
 * command. A frame is its kind, a length of four bytes, and that much data.
 *
 *   node:   the greeting, HELLO
 *   daemon: ERRAND, any INPUT, END
 *   node:   any LOG; then TROUBLE, or else any ARTIFACTS and WORKSPACE, and RESULT
 *   daemon: hangs up. Any sooner, that cancels the job
 *   node:   END, unless the cluster has signalled it. Without this the result counts for nothing */
#pragma once

#include "matrix/model/json_codec.h"

#include <gio/gio.h>

typedef enum {
    FRAME_HELLO = 'H',
    FRAME_SUBMISSION = 'E',
    FRAME_INPUT = 'I', /* of the parcel with the seed or the workspace */
    FRAME_LOG = 'L',   /* empty, it is a sign of life */
    FRAME_ERROR = 'T',
    FRAME_ARTIFACTS = 'A',
    FRAME_WORKSPACE = 'W',
    FRAME_RESULT = 'R',
    FRAME_END = '.',
} FrameKind;

/* Its calls block. SIGTERM (see supervise.h) hangs up, and leaves `grace` seconds for reading. */
typedef struct {
    int in, out;
    gint64 deadline; /* on the monotonic clock */
    gint64 silence;  /* seconds that the other side may be still, or 0 for any number */
    gint64 grace;
} ProtocolStream;

void protocol_hang_up(ProtocolStream *stream);

gboolean protocol_greet(ProtocolStream *stream, GError **error);
/* Skips what comes before it: a cluster's prolog may print. */
gboolean protocol_await_greeting(ProtocolStream *stream, GError **error);

gboolean protocol_send(ProtocolStream *stream, FrameKind kind, const void *data, gsize length,
                       GError **error);
gboolean protocol_send_json(ProtocolStream *stream, FrameKind kind, const json_t *json, GError **error);
/* Sends the file from `offset` up to the size that it has now, and moves `offset` there. */
gboolean protocol_send_file(ProtocolStream *stream, FrameKind kind, const char *path, gint64 *offset,
                            GError **error);

/* A deadline or a silence is G_IO_ERROR_TIMED_OUT. */
GBytes *protocol_receive(ProtocolStream *stream, FrameKind *kind, GError **error);
/* Any other kind is an error. */
json_t *protocol_receive_json(ProtocolStream *stream, FrameKind kind, GError **error);

json_t *frame_to_json(GBytes *frame, GError **error);
gboolean frame_append_to(GBytes *frame, const char *path, GError **error);
/* Sets the error for one that has no place here, and returns FALSE. */
gboolean frame_fail_invalid(GError **error);
