/* One entry of a recipe's `budgets`: limits for the kernels, or for the artifacts, that a pattern matches. */
#pragma once

#include "matrix/model/kernel_figures.h"

#define BUDGET_NO_LIMIT (-1)
#define BUDGET_MAX_ENTRIES 1000
/* The pattern that matches every kernel. */
#define BUDGET_ALL_KERNELS "*"

typedef struct {
    char *kernels;  /* a pattern for whole names, with * and ?. NULL in an entry for artifacts */
    char *artifact; /* a pattern for paths. NULL in an entry for kernels */
    gint64 limits[FIGURE_COUNT];
    gint64 size; /* of each artifact */
} Budget;

/* It has no pattern and no limit. */
Budget *budget_new(void);
void budget_free(Budget *budget);
