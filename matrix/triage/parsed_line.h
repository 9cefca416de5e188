/* Parses one log line into the prefixes that wrappers put before it and, if it is a diagnostic, the
 * diagnostic's parts. */
#pragma once

#include "matrix/triage/line_splitter.h"
#include "matrix/triage/pattern.h"

typedef struct {
    const Line *line;
    gsize offset;                  /* where the body starts in the line */
    char body[LINE_MAX_BYTES + 1]; /* with no prefix or indentation, and every quote made ' */
    gsize length;
    gsize indent; /* after the last prefix */
    gint64 tag;   /* the number of a prefix such as CTest's "12: ", or -1 */

    /* Set by parsed_line_parse_diagnostic: */
    const char *from; /* the kind of tool; NULL for any other line */
    gboolean is_error;
    char *file;
    gint64 file_line;
    const char *message; /* points into `body`, at the diagnostic's message */
} ParsedLine;

void parsed_line_init(ParsedLine *parsed, const Line *line, Matcher *matcher);
void parsed_line_parse_diagnostic(ParsedLine *parsed, Matcher *matcher);
void parsed_line_clear(ParsedLine *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParsedLine, parsed_line_clear)

gboolean parsed_line_matches(const ParsedLine *parsed, Pattern *pattern, Matcher *matcher);
