/* Comparisons of builds and of cells, as the API shows them. */
#pragma once

#include "daemon/service/compare.h"

json_t *build_comparison_to_json(const BuildComparison *compared);
json_t *nearest_cells_to_json(const NearestCells *nearest);
