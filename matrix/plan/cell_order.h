/* The order in which a build's cells are started, so that bad news comes early and the slots empty together.
 */
#pragma once

#include "matrix/model/cell.h"

/* What a cell did the last time that it was built. All 0 for one that never was. */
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
/* Learns from a cell that was built, and passed or failed. */
void forecasts_learn(Forecasts *forecasts, const Cell *cell);

/* Sorts the Cells: those that failed last time, quickest first; then few that between them have every value
 * of every axis; then the rest, longest first. */
void cell_order_sort(GQueue *cells, Forecasts *forecasts);
