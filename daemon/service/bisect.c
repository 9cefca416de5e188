#include "daemon/service/bisect.h"

#include "daemon/service/performance.h"
#include "daemon/service/regression_update.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_origins.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/regressions.h"
#include "matrix/history/bisect_progress.h"
#include "matrix/history/bisect_search.h"
#include "matrix/history/performance_baseline.h"
#include "matrix/model/each.h"
#include "runners/system/clock.h"

/* Who approved the build, or the build that it re-ran. The caller frees the name. */
static char *find_approver(Transaction *transaction, gint64 build)
{
    while (build) {
        g_autoptr(BuildOrigin) origin = build_origins_find(transaction, build);
        if (origin->approved_by)
            return g_steal_pointer(&origin->approved_by);
        build = origin->rerun_of;
    }
    return NULL;
}

/* The list borrows its Axes from the history. It is empty if the bisect's own cell is all that it builds. */
static GPtrArray *choose_cells_for_figures(History *history, const Bisect *bisect)
{
    g_autoptr(Regression) regression = bisect->performance && !bisect->axis
                                           ? regressions_find(history->transaction, bisect->regression)
                                           : NULL;
    return regression ? baseline_choose_probe_cells(regression, history_figure_source(history))
                      : g_ptr_array_new();
}

static void queue_probe(History *history, const Bisect *bisect, int candidate)
{
    Transaction *transaction = history->transaction;
    g_autoptr(Axes) axes = bisect_probe_axes(bisect, candidate);
    g_autoptr(GPtrArray) cells = choose_cells_for_figures(history, bisect);
    if (cells->len == 0)
        g_ptr_array_add(cells, axes);
    BuildRequest request = {.kind = REQUEST_BISECT,
                            .ref = (char *)bisect_candidate(bisect, candidate),
                            .cells = cells,
                            .background = bisect->background};
    /* Along an axis, a probe builds the failed build's commit, on the same terms. A bisect over commits needs
     * no such terms, since a branch's commits are not a fork's. */
    g_autoptr(BuildOrigin) failed = bisect->axis ? build_origins_find(transaction, bisect->build) : NULL;
    g_autofree char *approver =
        failed && failed->from_fork ? find_approver(transaction, bisect->build) : NULL;
    if (failed) {
        request.ref = failed->commit;
        request.base = failed->base;
        request.from_fork = failed->from_fork;
        request.approved_by = approver;
    }
    bisects_insert_probe(transaction, bisect->id, build_queue_add(transaction, bisect->project_id, &request),
                         candidate);
}

static void advance(History *history, Bisect *bisect, gboolean cancelled)
{
    int next = bisect_advance(bisect, cancelled);
    bisect->finished_at = next < 0 ? clock_now() : 0;
    bisects_save_progress(history->transaction, bisect);
    if (next >= 0)
        queue_probe(history, bisect, next);
}

static void judge_figures(History *history, Bisect *bisect, gint64 build)
{
    g_autoptr(Regression) regression = regressions_find(history->transaction, bisect->regression);
    const GPtrArray *cells = history_cells(history, build);
    BisectMark mark = BISECT_MARK_SKIPPED;
    if (regression)
        mark = bisect->axis
                   ? baseline_mark_probe(regression, history_figure_source(history), bisect->axes, cells)
                   : baseline_mark_commit(regression, history_figure_source(history), cells);
    bisect_set_mark(bisect, build, mark);
    bisects_mark_probe(history->transaction, build, mark);
    if (bisect->branch && !bisect->axis)
        performance_update_branch(history, bisect->branch, build);
}

gboolean bisect_finish_probe(History *history, gint64 build, gboolean cancelled)
{
    g_autoptr(Bisect) bisect = bisects_find_of_probe(history->transaction, build);
    if (!bisect)
        return FALSE;
    if (bisect->performance) {
        judge_figures(history, bisect, build);
        advance(history, bisect, cancelled);
        return TRUE;
    }
    bisects_mark_probe(history->transaction, build,
                       bisect_mark_probe(bisect, build, history_cells(history, build)));
    if (bisect->branch && !bisect->axis)
        regression_update_narrow(history, bisect->branch, bisect->signature);
    int again = cancelled ? -1 : bisect_candidate_to_confirm(bisect, build, history_cells(history, build));
    if (again >= 0)
        queue_probe(history, bisect, again);
    else
        advance(history, bisect, cancelled);
    return TRUE;
}

/* Takes ownership of the bisect, and returns its id. Returns 0 for NULL. */
static gint64 start(History *history, Bisect *taken, gboolean background)
{
    g_autoptr(Bisect) bisect = taken;
    if (!bisect)
        return 0;
    bisect->project_id = history->project;
    bisect->background = background;
    bisect->created_at = clock_now();
    bisects_insert(history->transaction, bisect);
    advance(history, bisect, FALSE);
    return bisect->id;
}

/* Reads more history until the path holds all the regression's suspects. A shorter path is a short cut
 * through a merged branch. */
static GPtrArray *find_candidate_commits(History *history, const Regression *regression)
{
    const Episode *episode = regression_latest_episode(regression);
    history_start_at(history, episode->first_bad);
    for (;;) {
        g_autoptr(GPtrArray) commits =
            commit_graph_path(history_commit_graph(history), episode->last_good, episode->first_bad);
        if ((int)commits->len > regression->suspects || !history_read_more(history))
            return g_steal_pointer(&commits);
    }
}

/* Returns 0 if there is no range of commits. */
static gint64 start_over_commits(History *history, const Regression *regression, gboolean background)
{
    g_autoptr(GPtrArray) commits = find_candidate_commits(history, regression);
    if (commits->len < 2)
        return 0;
    const GPtrArray *cells = history_cells(history, regression->first_bad_build);
    EACH (const Cell, cell, cells)
        if (cell->id == regression->first_bad_cell)
            return start(history, bisect_new(cell, regression, NULL, commits), background);
    return 0;
}

/* Only one bisect over commits runs at a time. If a commit breaks fifty tests, finding it once narrows all
 * fifty regressions. */
void bisect_start_if_due(History *history)
{
    Transaction *transaction = history->transaction;
    if (!bisects_are_automatic(transaction, history->project) ||
        bisects_has_running(transaction, history->project))
        return;
    g_autoptr(GArray) prospects = regressions_list_prospects(transaction, history->project);
    for (guint i = 0; i < prospects->len; i++) {
        const BisectProspect *prospect = &g_array_index(prospects, BisectProspect, i);
        g_autoptr(Regression) regression =
            bisect_is_due(prospect) ? regressions_find(transaction, prospect->regression) : NULL;
        if (regression && start_over_commits(history, regression, TRUE))
            return;
    }
}

gint64 bisect_start_over_commits(Store *store, gint64 regression, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(Regression) stored = regressions_find(transaction, regression);
    g_auto(History) history = {.transaction = transaction, .project = stored ? stored->project_id : 0};
    gint64 id = bisects_find_running(transaction, regression);
    if (id)
        bisects_set_foreground(transaction, id);
    else if (!stored || !(id = start_over_commits(&history, stored, FALSE)))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "no range of commits leads from its last good build to its first bad one; see its "
                         "`differences`, or bisect along an axis");
    return transaction_finish(transaction, error) ? id : 0;
}

gint64 bisect_start_along_axis(Store *store, gint64 regression, const Cell *cell, const char *axis,
                               const GPtrArray *values, gboolean matrix_too, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, cell->build);
    g_autoptr(Regression) stored = regression ? regressions_find(transaction, regression) : NULL;
    g_auto(History) history = {.transaction = transaction, .project = origin->project};
    g_autoptr(GPtrArray) candidates =
        bisect_axis_candidates(history_cells(&history, cell->build), cell, axis, values, matrix_too);
    gint64 id = 0;
    if (candidates->len < 2)
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "there is no other value of %s to try; name some, or install another toolchain",
                         axis);
    else if ((regression && !stored) ||
             !(id = start(&history, bisect_new(cell, stored, axis, candidates), FALSE)))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "cell %" G_GINT64_FORMAT " did not fail in that way", cell->id);
    return transaction_finish(transaction, error) ? id : 0;
}
