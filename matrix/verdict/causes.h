/* Groups a build's failures by signature into causes, and finds which part of the matrix each cause
 * affects. */
#pragma once

#include "matrix/model/cell.h"

typedef struct {
    char *signature;
    Category category;
    char *text;
    char *hint;
    char *file;
    char *test;
    GArray *cells;   /* gint64 ids */
    gint64 line;     /* the line of `text`, in the log of the first of the cells */
    Selector *where; /* has no axes if all cells fail; NULL if no axis separates failing from passing cells */
    char *summary;   /* `where` in words: "cuda >= 12.9" */
} Cause;

void cause_free(Cause *cause);
json_t *cause_to_json(const Cause *cause);
Cause *cause_from_json(const json_t *json);

/* Returns the Causes of these Cells, the one with the most cells first. The caller owns the list. */
GPtrArray *causes_find(const GPtrArray *cells);

/* The rest of the matrix, for Cells that are only a part of it. These Cells affect only a cause's `where` and
 * `summary`, and only if no cell before them has a verdict for the same axes. Either list may be NULL. */
typedef struct {
    const GPtrArray *known;     /* their results hold for the same code */
    const GPtrArray *not_built; /* only their axes count */
} OtherCells;

/* The causes of some Cells, which must outlive it. */
typedef struct CauseIndex CauseIndex;

CauseIndex *cause_index_new(const GPtrArray *cells, OtherCells others);
void cause_index_free(CauseIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CauseIndex, cause_index_free)

/* As causes_find returns them. The index owns the list. */
GPtrArray *cause_index_list(const CauseIndex *index);
/* A copy of one of the causes, with only some of its cells, in their order. Its `where` tells these from all
 * other cells, also from the cause's own. The caller owns it. */
Cause *cause_index_copy_part(const CauseIndex *index, const Cause *cause, const GArray *cells);
