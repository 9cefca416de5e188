#include "daemon/service/performance.h"

#include "daemon/service/compare.h"
#include "daemon/service/notify.h"
#include "daemon/store/bisects.h"
#include "daemon/store/cells.h"
#include "daemon/store/regressions.h"
#include "matrix/history/performance_update.h"
#include "matrix/history/regression_update.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"
#include "runners/system/clock.h"

/* Besides the branch's open regressions, so many of the project's latest may explain what a build shows. */
#define RECENT_REGRESSIONS 100

gboolean performance_has_figures(const GPtrArray *cells)
{
    EACH (const Cell, cell, cells)
        if (cell->outcome.kernel_counts.built > 0 || cell->outcome.artifacts->len > 0 ||
            cell->outcome.benchmarks)
            return TRUE;
    return FALSE;
}

static void save(History *history, const PerformanceUpdate *update)
{
    Transaction *transaction = history->transaction;
    Regression *regression = update->regression;
    g_autoptr(Cell) good = cells_find(transaction, regression->last_good_cell);
    g_autoptr(Cell) bad = cells_find(transaction, regression->first_bad_cell);
    if (!good || !bad)
        return;
    regression->project_id = history->project;
    g_clear_pointer(&regression->differences, g_ptr_array_unref);
    /* Both sides of a benchmark are built and run at one time, so only the code differs. */
    regression_set_differences(regression, regression_is_slowdown(regression)
                                               ? input_differences_new()
                                               : compare_cell_inputs(transaction, good, bad));
    regressions_save(transaction, regression);
    notify_regression_change(transaction, regression,
                             &(RegressionChange){.was_open = update->was_open, .state = regression->state});
}

static void save_all(History *history, const GArray *updates)
{
    const PerformanceUpdate *all = (const PerformanceUpdate *)updates->data;
    for (guint i = 0; i < updates->len; i++)
        if (!all[i].merged_into)
            save(history, &all[i]);
    for (guint i = 0; i < updates->len; i++)
        if (all[i].merged_into && all[i].regression->id) {
            bisects_change_regression(history->transaction, all[i].regression->id, all[i].merged_into->id);
            regressions_delete(history->transaction, all[i].regression->id);
        }
}

struct PerformanceJudgement {
    char *ref, *default_ref;
    gint64 build;
    GPtrArray *regressions;
    Timeline *timeline;
    char *basis;     /* the members above, as text, before judging changed the regressions */
    GArray *updates; /* PerformanceUpdate */
};

static PerformanceBranch view_of(const PerformanceJudgement *judgement, History *history)
{
    const char *default_ref = judgement->default_ref;
    return (PerformanceBranch){.name = judgement->ref + strlen(BRANCH_PREFIX),
                               .default_name = default_ref ? default_ref + strlen(BRANCH_PREFIX) : NULL,
                               .timeline = judgement->timeline,
                               .graph = history_commit_graph(history),
                               .source = history_figure_source(history)};
}

static char *describe_basis(const PerformanceJudgement *judgement)
{
    g_autoptr(json_t) basis = json_pack("[o]", encode_text(judgement->default_ref));
    EACH (const Regression, regression, judgement->regressions)
        json_array_append_new(basis, json_pack("[I i i o]", (json_int_t)regression->id, regression->state,
                                               regression->suspects, encode_text(regression->branch)));
    for (guint i = 0; i < judgement->timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(judgement->timeline->entries, TimelineEntry, i);
        json_array_append_new(basis, json_pack("[I b]", (json_int_t)entry->record->build, entry->own));
    }
    return encode_document(basis);
}

PerformanceJudgement *performance_judgement_load(History *history, const char *branch, gint64 build)
{
    g_autoptr(GPtrArray) regressions =
        regressions_list_performance(history->transaction, history->project, branch, RECENT_REGRESSIONS);
    if (regressions->len == 0 && !performance_has_figures(history_cells(history, build)))
        return NULL;
    PerformanceJudgement *judgement = g_new(PerformanceJudgement, 1);
    *judgement = (PerformanceJudgement){.ref = g_strconcat(BRANCH_PREFIX, branch, NULL),
                                        .default_ref = history_default_branch(history),
                                        .build = build,
                                        .regressions = g_ptr_array_ref(regressions)};
    judgement->timeline = history_timeline(history, judgement->ref);
    PerformanceBranch view = view_of(judgement, history);
    do
        view.timeline = history_load_summaries(history, judgement->timeline);
    while (!performance_update_has_enough_history(&view, build, regressions) &&
           history_extend_timeline(history, judgement->ref, &judgement->timeline));
    judgement->basis = describe_basis(judgement);
    return judgement;
}

void performance_judgement_run(PerformanceJudgement *judgement, History *history)
{
    PerformanceBranch view = view_of(judgement, history);
    judgement->updates = performance_update(&view, judgement->build, judgement->regressions);
}

gboolean performance_judgement_save(const PerformanceJudgement *judgement, History *history)
{
    /* A new History reads as far back as the judgement's did. */
    g_auto(History) fresh = {.transaction = history->transaction, .project = history->project};
    history_share_cells(&fresh, history);
    g_autoptr(PerformanceJudgement) now =
        performance_judgement_load(&fresh, judgement->ref + strlen(BRANCH_PREFIX), judgement->build);
    if (!now || !g_str_equal(now->basis, judgement->basis))
        return FALSE;
    save_all(history, judgement->updates);
    return TRUE;
}

void performance_judgement_free(PerformanceJudgement *judgement)
{
    g_free(judgement->ref);
    g_free(judgement->default_ref);
    g_ptr_array_unref(judgement->regressions);
    timeline_free(judgement->timeline);
    g_free(judgement->basis);
    g_clear_pointer(&judgement->updates, g_array_unref);
    g_free(judgement);
}

void performance_update_branch(History *history, const char *branch, gint64 build)
{
    g_autoptr(PerformanceJudgement) judgement = performance_judgement_load(history, branch, build);
    if (!judgement)
        return;
    performance_judgement_run(judgement, history);
    save_all(history, judgement->updates);
}

gboolean performance_accept(Store *store, gint64 id, const char *by, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(Regression) regression = regressions_find(transaction, id);
    if (!regression) {
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "there is no such regression");
    } else if (regression->kind != REGRESSION_PERFORMANCE) {
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "regression %" G_GINT64_FORMAT " is a failure, which cannot be accepted; fix it, or "
                         "mute it with `heddle signature %s --mute-until DATE`",
                         id, regression->signature);
    } else if (regression->state == REGRESSION_OPEN) {
        regression_accept(regression, by, clock_now());
        regressions_save(transaction, regression);
        notify_regression_change(transaction, regression,
                                 &(RegressionChange){.was_open = TRUE, .state = regression->state});
    } else if (regression->state != REGRESSION_ACCEPTED) {
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "regression %" G_GINT64_FORMAT " is %s already, so there is nothing to accept", id,
                         REGRESSION_STATE_NAMES[regression->state]);
    }
    return transaction_finish(transaction, error);
}
