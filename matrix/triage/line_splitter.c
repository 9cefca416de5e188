#include "matrix/triage/line_splitter.h"

#include <string.h>

#define ESCAPE '\033'
#define EXCERPT_MAX_BYTES 1000

void line_splitter_init(LineSplitter *splitter, gint64 first_number, LineHandler *handle, gpointer reader)
{
    *splitter = (LineSplitter){.handle = handle, .reader = reader, .number = first_number};
    splitter->slots[1].number = first_number;
}

/* `at` is just after the escape character. */
static const char *skip_escape(const char *at, const char *end)
{
    if (at == end)
        return at;
    if (*at == ']' || *at == '_') {
        /* A hyperlink, a title or a CI's time stamp. It ends with BEL, or with the escape sequence "\". */
        while (at < end && *at != '\a' && *at != ESCAPE)
            at++;
        return at;
    }
    char last_parameter = *at == '[' ? '?' : '/';
    for (at += *at == '['; at < end && *at >= ' ' && *at <= last_parameter;)
        at++;
    return at + (at < end);
}

/* Looks at eight bytes at a time, and may look at the spaces that pad the line. */
static gboolean has_controls(const Line *line)
{
    guint64 found = 0;
    for (gsize at = 0; at < line->length; at += sizeof found) {
        guint64 bytes;
        memcpy(&bytes, line->text + at, sizeof bytes);
        found |= (bytes - 0x2020202020202020U) & ~bytes;
    }
    return (found & 0x8080808080808080U) != 0;
}

/* NULs are dropped with the other control characters, so that ASCII text in a UTF-16 file stays readable. */
static void drop_controls(Line *line)
{
    char *to = line->text;
    for (const char *at = line->text, *end = at + line->length; at < end;) {
        char byte = *at++;
        if (byte == ESCAPE)
            at = skip_escape(at, end);
        else if ((guchar)byte >= ' ' || byte == '\t')
            *to++ = byte;
    }
    line->length = to - line->text;
}

static void emit_line(LineSplitter *splitter)
{
    Line *line = &splitter->slots[splitter->filling];
    memset(line->text + line->length, ' ', sizeof(guint64));
    if (has_controls(line))
        drop_controls(line);
    while (line->length > 0 && g_ascii_isspace(line->text[line->length - 1]))
        line->length--;
    if (line->length == 0)
        return;
    line->text[line->length] = '\0';
    line->number = splitter->number;
    splitter->filling ^= 1;
    splitter->handle(splitter->reader, line, &splitter->slots[splitter->filling]);
    splitter->slots[splitter->filling].length = 0;
}

/* The bytes must hold no newline. */
static void append(LineSplitter *splitter, const char *data, const char *end)
{
    while (data < end) {
        Line *line = &splitter->slots[splitter->filling];
        gsize count = MIN((gsize)(end - data), LINE_MAX_BYTES - line->length);
        const char *redraw = memchr(data, '\r', count);
        if (redraw)
            count = redraw - data;
        memcpy(line->text + line->length, data, count);
        line->length += count;
        data += count + (redraw != NULL);
        if (redraw || line->length == LINE_MAX_BYTES)
            emit_line(splitter);
    }
}

void line_splitter_feed(LineSplitter *splitter, const char *data, gsize length)
{
    while (length > 0) {
        const char *newline = memchr(data, '\n', length);
        append(splitter, data, newline ? newline : data + length);
        if (!newline)
            return;
        emit_line(splitter);
        splitter->number++;
        length -= newline + 1 - data;
        data = newline + 1;
    }
}

const Line *line_splitter_finish(LineSplitter *splitter)
{
    emit_line(splitter);
    return &splitter->slots[splitter->filling ^ 1];
}

gsize line_fold_quotes(const char *text, gsize length, char *folded)
{
    char *to = folded;
    for (const char *at = text, *end = text + length; at < end; at++) {
        /* U+2018 to U+201F */
        gboolean curly = *at == '\xe2' && end - at >= 3 && at[1] == '\x80' && ((guchar)at[2] & 0xf8) == 0x98;
        *to++ = curly || *at == '"' || *at == '`' ? '\'' : *at;
        at += curly ? 2 : 0;
    }
    *to = '\0';
    return to - folded;
}

char *line_excerpt(const Line *line, gsize offset)
{
    gsize start = 0;
    if (line->length > EXCERPT_MAX_BYTES && offset > EXCERPT_MAX_BYTES / 2)
        start = MIN(offset - EXCERPT_MAX_BYTES / 2, line->length - EXCERPT_MAX_BYTES);
    return g_strstrip(g_utf8_make_valid(line->text + start, MIN(line->length - start, EXCERPT_MAX_BYTES)));
}

QuotedLine line_quote(const Line *line)
{
    return (QuotedLine){line_excerpt(line, 0), line->number};
}

QuotedLine quoted_line_copy(QuotedLine quoted)
{
    return (QuotedLine){g_strdup(quoted.text), quoted.line};
}
