/* Loads and saves a project's Forecasts. The file is in the project's cache folder, so that `heddle run` has
 * forecasts too. Losing them only costs time, so these functions never fail. */
#pragma once

#include "matrix/plan/cell_order.h"

Forecasts *forecast_file_load(const char *cache);
/* Updates the file from a build's Cells. */
void forecast_file_add(const char *cache, const GPtrArray *cells);
