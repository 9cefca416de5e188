/* Compares two builds: what the head broke and fixed, relative to the base. Only what both builds really
 * ran is compared. */
#pragma once

#include "matrix/history/cell_source.h"
#include "matrix/history/timeline.h"
#include "matrix/verdict/causes.h"

typedef enum {
    DIFF_NEW,           /* the cause fails cells that passed in the base */
    DIFF_FIXED,         /* cells that the cause failed in the base got past it */
    DIFF_STILL_FAILING, /* both builds have the cause */
    DIFF_UNCOMPARED,    /* only the head has the cause; the base did not get that far */
    DIFF_UNCONFIRMED,   /* only the base has the cause; the head did not get that far */
    DIFF_COUNT,
} DiffKind;

extern const char *const DIFF_NAMES[];

/* A list of Causes for each DiffKind. A cause that has spread to more cells is both new and still failing,
 * and one that has left some of its cells is both fixed and still failing. Each copy has its share of the
 * cells, and says where those are. */
typedef struct {
    GPtrArray *causes[DIFF_COUNT];
    int cells_compared;     /* they passed or failed in both builds */
    int cells_without_base; /* they passed or failed only in the head */
    int cells_less_tested;  /* of those compared: the head skipped a test step that the base ran */
} Comparison;

/* `base` and `head` are lists of Cells. */
Comparison *comparison_new(const GPtrArray *base, const GPtrArray *head);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Returns one Cell for each combination of axes. It comes from the first of the BuildRecords in which that
 * cell passed or failed, or else from the first that has the cell. The caller owns the list, but not the
 * cells. */
GPtrArray *comparison_merge_cells(const GPtrArray *records, CellSource source);

/* Returns the nearest of these Cells that got past the step where `failed` stopped, or NULL. The nearest
 * cell differs from `failed` in the fewest axes, and then by the fewest steps along those axes. */
const Cell *comparison_find_neighbour(const GPtrArray *cells, const Cell *failed);
/* Returns the timeline's last cell that has the axes of `failed` and got past its first failure, or NULL.
 * `failed` must have a failure, and every entry its result summary. */
const Cell *comparison_find_earlier(const Timeline *timeline, CellSource source, const Cell *failed);
