/* Defines a cell: one combination of a build's matrix. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/outcome.h"

typedef struct {
    gint64 id; /* 0 until it is stored */
    gint64 build;
    Axes *axes;
    gboolean allow_failure;
    Outcome outcome;
    gint64 started_at; /* milliseconds since 1970, or 0 */
    gint64 finished_at;
} Cell;

/* Returns a queued cell, which takes ownership of the axes. */
Cell *cell_new(Axes *axes);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

json_t *cell_to_json(const Cell *cell);
/* Leaves the times at 0. */
Cell *cell_from_json(const json_t *json);
