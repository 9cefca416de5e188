/* Splits a stream of bytes into lines, as a terminal would have shown them. */
#pragma once

#include <glib.h>

/* A longer line is split into pieces, which all have the line's number. So is a line that carriage returns
 * redraw. */
#define LINE_MAX_BYTES 4096

/* Never blank, with no colour or control character, and followed by a NUL. */
typedef struct {
    char text[LINE_MAX_BYTES + sizeof(guint64)]; /* padded, to be read a word at a time */
    gsize length;
    gint64 number;
} Line;

/* `previous` is the line before, with a length of 0 at the start. */
typedef void LineHandler(gpointer reader, const Line *line, const Line *previous);

typedef struct {
    LineHandler *handle;
    gpointer reader;
    Line slots[2]; /* the line being filled and the line before, which swap roles */
    guint filling;
    gint64 number;
} LineSplitter;

void line_splitter_init(LineSplitter *splitter, gint64 first_number, LineHandler *handle, gpointer reader);
void line_splitter_feed(LineSplitter *splitter, const char *data, gsize length);
/* Passes any unfinished line to the handler, and returns the last line of the stream. */
const Line *line_splitter_finish(LineSplitter *splitter);

/* Copies text with every kind of quote turned into ', and returns the new length, which is no greater. */
gsize line_fold_quotes(const char *text, gsize length, char *folded);
/* The line as a Failure shows it: valid UTF-8, trimmed, and if it is very long, the part around `offset`. The
 * caller frees it. */
char *line_excerpt(const Line *line, gsize offset);

/* A line, with `text` NULL if there was none. Its holder frees the text. */
typedef struct {
    char *text;
    gint64 line;
} QuotedLine;

QuotedLine line_quote(const Line *line);
QuotedLine quoted_line_copy(QuotedLine quoted);
