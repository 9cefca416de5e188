/* A thread that sends a log as it grows, and shows that the node lives. It has the wire to itself. */
#pragma once

#include "runners/backend/remote/protocol.h"

typedef struct LogStreamer LogStreamer;

LogStreamer *log_streamer_start(ProtocolStream *stream, const char *log, gint64 offset);
/* Whether the other side has hung up, or is gone. */
gboolean log_streamer_is_disconnected(LogStreamer *streamer);
/* Sends the rest, and frees it. */
gboolean log_streamer_finish(LogStreamer *streamer, GError **error);
