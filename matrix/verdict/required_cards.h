/* Applies each cell's own `require`, since an override may change or drop a cell's gpu_test. */
#pragma once

#include "matrix/verdict/build.h"

/* REQUIRE_NONE for a cell with no gpu_test. */
Require required_cards_of_cell(const Recipe *recipe, const Axes *axes);

/* As build_verdict. Every cell with `require: all` must reach a card, and so must one of the cells with
 * `require: any`. */
BuildState required_cards_verdict(const GPtrArray *cells, const Recipe *recipe, char **reason);
