/* Reads a cell's stored log line by line, in constant memory. */
#pragma once

#include <glib.h>

/* Returns how many bytes it read: 0 at the end of the log, and -1 on an error. */
typedef gssize LogReadFunction(gpointer source, gint64 offset, char *buffer, gsize length, GError **error);

typedef struct {
    LogReadFunction *read;
    gpointer source;
} StoredLog;

/* A line with its newline, or a part of a very long line. */
typedef struct {
    const char *data;
    gsize length;
    gint64 line;
    gboolean starts_line;
} LogPiece;

gboolean log_piece_starts_with(const LogPiece *piece, const char *prefix);

/* Returns whether to read on. */
typedef gboolean LogPieceHandler(const LogPiece *piece, gpointer context);

gboolean stored_log_read(const StoredLog *log, LogPieceHandler *handle, gpointer context, GError **error);
