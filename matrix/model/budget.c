#include "matrix/model/budget.h"

Budget *budget_new(void)
{
    Budget *budget = g_new0(Budget, 1);
    for (Figure i = 0; i < FIGURE_COUNT; i++)
        budget->limits[i] = BUDGET_NO_LIMIT;
    budget->size = BUDGET_NO_LIMIT;
    return budget;
}

void budget_free(Budget *budget)
{
    g_free(budget->kernels);
    g_free(budget->artifact);
    g_free(budget);
}
