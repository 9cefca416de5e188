/* Groups a build's failures by signature, and finds where in the matrix each strikes. */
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
    gint64 line;     /* of `text`, in the log of the first of them */
    Selector *where; /* no axes when all fail; NULL when nothing separates the failing from the passing */
    char *summary;   /* `where` in words: "cuda >= 12.9" */
} Cause;

void cause_free(Cause *cause);
json_t *cause_to_json(const Cause *cause);
Cause *cause_from_json(const json_t *json);

/* The Causes of these Cells, the widest first. The caller owns the list. */
GPtrArray *causes_find(const GPtrArray *cells);
