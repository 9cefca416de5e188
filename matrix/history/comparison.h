/* What one build broke and mended, against another. Only what both really ran is compared. */
#pragma once

#include "matrix/verdict/causes.h"

typedef enum {
    DIFF_NEW,           /* it strikes cells that it spared in the base */
    DIFF_FIXED,         /* it is gone, and cells that it struck in the base got past it */
    DIFF_STILL_FAILING, /* both have it */
    DIFF_UNCOMPARED,    /* only the head has it, where the base did not get that far */
    DIFF_UNCONFIRMED,   /* only the base has it, where the head did not get that far */
    DIFF_COUNT,
} DiffKind;

extern const char *const DIFF_NAMES[];

/* Causes. One that has spread is both new and still failing, each with its share of the cells. */
typedef struct {
    GPtrArray *causes[DIFF_COUNT];
} Comparison;

/* Of two lists of Cells. */
Comparison *comparison_new(const GPtrArray *base, const GPtrArray *head);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

json_t *comparison_to_json(const Comparison *comparison);

/* The one of these Cells that got past the step where `failed` stopped, and differs from it in the fewest
 * axes and then by the fewest places on them; or NULL. */
const Cell *comparison_find_neighbour(const GPtrArray *cells, const Cell *failed);
