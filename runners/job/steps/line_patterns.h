/* Matches lines of any bytes against regular expressions that are compiled on first use. */
#pragma once

#include <glib.h>

/* Declare one as `static LinePattern name = {.text = "..."}`. */
typedef struct {
    const char *text;
    GRegex *compiled;
} LinePattern;

GRegex *line_pattern_regex(LinePattern *pattern);
/* On a match, replaces `groups`, unless it is NULL, with the whole match and its groups. */
gboolean line_pattern_match(LinePattern *pattern, const char *line, GStrv *groups);
