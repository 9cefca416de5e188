/* Holds what a build step made against the recipe's budgets. For each figure of a kernel or an artifact, the
 * last entry that matches and names the figure decides. */
#pragma once

#include "matrix/model/budget.h"
#include "matrix/model/outcome.h"

/* If there is neither a failed check nor `unknown`, the budgets are met. */
typedef struct {
    FailedCheck check; /* something is over its budget, or a pattern that sets a limit matches nothing */
    char *unknown;     /* otherwise, why a figure that has a budget is not known; or NULL */
    GPtrArray *others; /* sentences about the next few things that are over their budgets */
    GPtrArray *architectures; /* the sm of each kernel that is over its budget, each once */
    char *warning;            /* about patterns that only raise a limit, and match nothing; or NULL */
} BudgetVerdict;

/* `budgets` holds Budgets, and `artifacts` holds Artifacts. If `kernels` or `artifacts` is NULL, the entries
 * for it do not apply to the cell. */
BudgetVerdict *budget_checks_judge(const GPtrArray *budgets, const KernelList *kernels,
                                   const GPtrArray *artifacts);
void budget_verdict_free(BudgetVerdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BudgetVerdict, budget_verdict_free)
