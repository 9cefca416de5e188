/* Plans recipes on a made-up machine with CUDA 12.0, 12.9 and 13.0. */
#pragma once

#include "matrix/plan/plan.h"
#include "tests/unit/unit.h"

Inventory *plan_machine(void);
/* Adds `build: make` to the text, which must then be a valid recipe. */
Recipe *recipe_of(const char *text);
/* `only` holds selections with spaces between them. */
Plan *try_plan(const char *text, const char *tier, const char *only, GError **error);
/* A line for each cell, with its label, state and reason. */
char *describe_cells(const GPtrArray *cells);
void assert_cells(const GPtrArray *cells, const char *expected);
void assert_plan_on(const Inventory *inventory, const char *text, const char *expected);
void assert_plan(const char *text, const char *expected);
