/* Finds, in one pass over a line, which of many patterns could match it. For most lines, none can. */
#pragma once

#include <glib.h>

#define PREFILTER_MAX_PATTERNS 512

/* A set of patterns, by number. */
typedef struct {
    guint64 words[PREFILTER_MAX_PATTERNS / 64];
} PatternSet;

void pattern_set_add(PatternSet *candidates, guint number);
PatternSet pattern_set_intersect(PatternSet one, const PatternSet *other);
/* The first member that is not below `number`, else PREFILTER_MAX_PATTERNS. */
guint pattern_set_next(const PatternSet *candidates, guint number);

typedef struct Prefilter Prefilter;

Prefilter *prefilter_new(void);
void prefilter_free(Prefilter *prefilter);

/* Returns FALSE if the pattern requires no literal. Such a pattern is a candidate for every line. */
gboolean prefilter_add(Prefilter *prefilter, const char *pattern, guint number);
/* Returns whether any literal is in the line. */
gboolean prefilter_scan(const Prefilter *prefilter, const char *line, gsize length, PatternSet *candidates);
