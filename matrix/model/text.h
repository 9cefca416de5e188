/* Small helpers for strings. */
#pragma once

#include <glib.h>

/* The first group of the pattern's first match, with ^ and $ at each line, or NULL. The caller frees it. */
char *text_find(const char *pattern, const char *text);

/* Sorts by byte values, whatever the locale. */
void text_sort(char **texts, gsize count);

/* The ending of a noun that is counted: "s", or nothing for one. */
const char *text_plural(gint64 count);
