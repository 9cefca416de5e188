/* Extracts the literal text that every match of a regular expression must contain. */
#pragma once

#include <glib.h>

#define LITERAL_MIN_LENGTH 4

/* Whether most build logs are full of these bytes. */
gboolean literal_is_common(const char *text, gsize length);

/* Returns a list of strings such that every match contains at least one of them, ignoring case. Returns
 * NULL if the pattern has no such list, or uses syntax that is not understood here. The caller frees the
 * list. */
GPtrArray *regex_literals_required(const char *pattern);
