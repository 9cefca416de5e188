/* Matches PCRE2 patterns against the bytes of a log line. Threads may share a pattern, but not a matcher. */
#pragma once

#include <glib.h>

typedef struct Pattern Pattern;

/* The pattern is compiled on first use, because a log needs only a few of the built-in patterns. */
Pattern *pattern_new(const char *source);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

const char *pattern_source(const Pattern *pattern);
/* Compiles the pattern now, to check that it is valid. */
gboolean pattern_check(Pattern *pattern, GError **error);

/* Holds the last match, which points into the text that was searched. */
typedef struct Matcher Matcher;

Matcher *matcher_new(void);
void matcher_free(Matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

/* A pattern that hits the backtracking limit does not match. After a few such lines, this matcher stops
 * trying that pattern. */
gboolean matcher_find(Matcher *matcher, Pattern *pattern, const char *text, gsize length);
gsize matcher_start(const Matcher *matcher);
gsize matcher_end(const Matcher *matcher);
/* NULL if no group of that name took part. The caller frees it. */
char *matcher_group(const Matcher *matcher, const char *name);
gint64 matcher_integer(const Matcher *matcher, const char *name, gint64 otherwise);
/* What every group captured, joined by spaces. The caller frees it. */
char *matcher_groups(const Matcher *matcher);
