#include "matrix/verdict/stored_log.h"

#include <string.h>

#define BUFFER_BYTES (256L * 1024)

gboolean log_piece_starts_with(const LogPiece *piece, const char *prefix)
{
    gsize length = strlen(prefix);
    return piece->starts_line && piece->length >= length && memcmp(piece->data, prefix, length) == 0;
}

gboolean stored_log_read(const StoredLog *log, LogPieceHandler *handle, gpointer context, GError **error)
{
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    LogPiece piece = {.line = 1, .starts_line = TRUE};
    gsize held = 0; /* the start of a line, from the last read */
    for (gint64 offset = 0;;) {
        gssize length = log->read(log->source, offset, buffer + held, BUFFER_BYTES - held, error);
        if (length < 0)
            return FALSE;
        offset += length;
        const char *at = buffer, *end = buffer + held + length;
        while (at < end) {
            const char *newline = memchr(at, '\n', end - at);
            if (!newline && length > 0 && end - at < BUFFER_BYTES)
                break;
            piece.data = at;
            at = newline ? newline + 1 : end;
            piece.length = at - piece.data;
            if (!handle(&piece, context))
                return TRUE;
            piece.starts_line = newline != NULL;
            piece.line += piece.starts_line;
        }
        if (length == 0)
            return TRUE;
        held = end - at;
        memmove(buffer, at, held);
    }
}
