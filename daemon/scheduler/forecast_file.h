/* A project's Forecasts, in a file of its cache folder, so that `heddle run` has them too. Losing them only
 * costs time, so nothing here fails. */
#pragma once

#include "matrix/plan/cell_order.h"

Forecasts *forecast_file_load(const char *cache);
/* Learns from a build's Cells. */
void forecast_file_add(const char *cache, const GPtrArray *cells);
