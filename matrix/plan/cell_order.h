/* Orders a build's cells so that failures show early, and all slots finish at about the same time. */
#pragma once

#include "matrix/model/cell.h"

/* What a cell did the last time that it was built. All 0 for a cell that was never built. */
typedef struct {
    gboolean failed;
    gint64 duration_ms;
    gint64 peak_memory; /* bytes */
} Forecast;

/* A project's Forecasts, by axes. */
typedef GHashTable Forecasts;

/* `json` may be NULL. */
Forecasts *forecasts_from_json(const json_t *json);
json_t *forecasts_to_json(Forecasts *forecasts);
Forecast forecasts_find(Forecasts *forecasts, const Axes *axes);
/* Updates the cell's forecast, if the cell passed or failed. */
void forecasts_learn(Forecasts *forecasts, const Cell *cell);

/* Sorts the Cells. First come the cells that failed last time, quickest first. Then come a few cells that
 * together have every value of every axis. The rest follow, longest first. */
void cell_order_sort(GQueue *cells, Forecasts *forecasts);
