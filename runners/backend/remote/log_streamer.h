/* A thread that sends a job's log to the daemon as it grows, and sends heartbeats. Nothing else may use the
 * stream while the thread runs. */
#pragma once

#include "runners/backend/remote/protocol.h"

typedef struct LogStreamer LogStreamer;

LogStreamer *log_streamer_start(ProtocolStream *stream, const char *log, gint64 offset);
/* Whether the other side has hung up, or is gone. */
gboolean log_streamer_is_disconnected(LogStreamer *streamer);
/* Sends the rest of the log, and frees the streamer. */
gboolean log_streamer_finish(LogStreamer *streamer, GError **error);
