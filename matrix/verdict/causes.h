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
