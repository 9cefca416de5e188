/* The plain text without which a regular expression cannot match. */
#pragma once

#include <glib.h>

#define LITERAL_MIN_LENGTH 4

/* Whether most build logs are full of these bytes. */
gboolean literal_is_common(const char *text, gsize length);

/* Strings of which every match holds at least one, in some letter case. NULL if the pattern has no such set,
 * or uses syntax that is not understood here. The caller frees the list. */
GPtrArray *regex_literals_required(const char *pattern);
