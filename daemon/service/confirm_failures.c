#include "daemon/service/confirm_failures.h"

#include "daemon/service/trigger.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/builds.h"
#include "daemon/store/regressions.h"
#include "matrix/history/flakiness.h"
#include "matrix/history/trigger_rules.h"
#include "matrix/model/each.h"

static gboolean needs_another_run(const History *history, const char *branch, const Outcome *outcome)
{
    EACH (const Failure, failure, outcome->failures) {
        if (outcome->state != CELL_FAILED || !flakiness_is_unconfirmed(outcome, failure))
            continue;
        g_autoptr(Regression) known =
            regressions_find_on_branch(history->transaction, history->project, branch, failure->signature);
        if (!known || known->state != REGRESSION_OPEN)
            return TRUE;
    }
    return FALSE;
}

void confirm_failures(History *history, const char *branch, gint64 build)
{
    Transaction *transaction = history->transaction;
    const GPtrArray *cells = history_cells(history, build);
    g_autoptr(GPtrArray) again = g_ptr_array_new();
    EACH (const Cell, cell, cells)
        if (needs_another_run(history, branch, &cell->outcome))
            g_ptr_array_add(again, cell->axes);
    if (again->len == 0 || !bisects_are_automatic(transaction, history->project) ||
        trigger_queue_is_full(transaction))
        return;
    g_autoptr(Build) first = builds_find(transaction, build);
    if (!first || first->request->kind == REQUEST_RERUN || first->state == BUILD_CANCELLED)
        return;
    BuildRequest request = trigger_rerun_request(first, again);
    request.background = TRUE;
    build_queue_add(transaction, history->project, &request);
}
