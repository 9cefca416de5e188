#include "daemon/service/branches.h"

#include "daemon/service/commit_status.h"
#include "daemon/service/history.h"
#include "daemon/store/build_records.h"
#include "daemon/store/carried_builds.h"
#include "daemon/store/regressions.h"
#include "matrix/model/each.h"

typedef struct {
    Transaction *transaction;
    const char *ref;
    TipSearch *search;
} FinishedBuildVisit;

static gboolean visit_finished_build(const FinishedBuild *build, gpointer context)
{
    const FinishedBuildVisit *visit = context;
    gboolean counts = branch_status_counts_build(visit->ref, build) &&
                      (!build->chosen_cells || rerun_sets_status(visit->transaction, build->id));
    return !counts || tip_search_add(visit->search, build);
}

/* The build that sets the status of the ref's tip, or NULL. */
static BuildSummary *find_tip_build(const History *history, const char *ref)
{
    g_auto(TipSearch) search = {0};
    branches_visit_finished_builds(history->transaction, history->project, ref, visit_finished_build,
                                   &(FinishedBuildVisit){history->transaction, ref, &search});
    return search.commit
               ? commit_status_find_of_ref(history->transaction, history->project, ref, search.commit)
               : NULL;
}

static void take_tip_build(const History *history, Branch *branch)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch->name, NULL);
    g_autoptr(BuildSummary) build = find_tip_build(history, ref);
    if (!build)
        return;
    g_free(branch->commit);
    branch->commit = g_steal_pointer(&build->commit);
    branch->build = build->id;
    branch->state = build->state;
    branch->finished_at = build->finished_at;
}

GPtrArray *branch_list(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *default_ref = history_default_branch(&history);
    g_autoptr(GPtrArray) branches = branches_list(transaction, project, default_ref, page);
    EACH (Branch, branch, branches)
        take_tip_build(&history, branch);
    return transaction_finish(transaction, error) ? g_steal_pointer(&branches) : NULL;
}

static BranchStatus *read_own_status(History *history, const char *ref, const BuildSummary *tip_build)
{
    g_autoptr(Timeline) timeline = history_timeline(history, ref);
    while (!branch_status_has_enough(timeline) && history_extend_timeline(history, ref, &timeline))
        continue;
    return branch_status_new(ref, timeline, history_cell_source(history), tip_build);
}

/* NULL unless the ref's last build carried a verdict from another ref. */
static BranchStatus *read_carried_status(History *history, const char *ref, const BuildSummary *tip_build)
{
    gint64 source = carried_builds_find_from_base(history->transaction, history->project, ref);
    g_autoptr(BuildRecord) record = source ? build_records_find(history->transaction, source) : NULL;
    g_autoptr(GPtrArray) records =
        record ? build_records_list_of_commit(history->transaction, history->project, record->commit) : NULL;
    return records ? branch_status_new_carried(ref, records, source, history_cell_source(history), tip_build)
                   : NULL;
}

/* A name that no build has in its history is taken for a branch's. */
static char *find_full_ref(History *history, const char *name)
{
    if (!name)
        return history_default_branch(history);
    char *ref = build_records_find_ref(history->transaction, history->project, name);
    return ref ? ref : g_strconcat(g_str_has_prefix(name, "refs/") ? "" : BRANCH_PREFIX, name, NULL);
}

static BranchStatus *read_status(History *history, const char *ref)
{
    g_autoptr(BuildSummary) tip_build = find_tip_build(history, ref);
    return read_carried_status(history, ref, tip_build) ?: read_own_status(history, ref, tip_build);
}

BranchStatus *branch_find_status(Store *store, gint64 project, const char *ref, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *full_ref = find_full_ref(&history, ref);
    g_autoptr(BranchStatus) status = read_status(&history, full_ref ? full_ref : "");
    return transaction_finish(transaction, error) ? g_steal_pointer(&status) : NULL;
}

GPtrArray *branch_list_trend(Store *store, gint64 project, const char *ref, const json_t *axes,
                             const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *default_ref = ref ? NULL : history_default_branch(&history);
    g_autoptr(GPtrArray) points =
        branches_list_trend(transaction, project, ref ? ref : default_ref, axes, page);
    return transaction_finish(transaction, error) ? g_steal_pointer(&points) : NULL;
}

char *branch_find_default_recipe(Store *store, gint64 project)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *ref = history_default_branch(&history);
    return build_records_find_latest_recipe(transaction, project, ref);
}

gboolean branch_remove(Transaction *transaction, gint64 project, const char *branch)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch, NULL);
    regressions_delete_of_branch(transaction, project, branch);
    return build_records_clear_ref(transaction, project, ref);
}

gboolean branch_remove_built(Store *store, gint64 project, const char *branch, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!branch_remove(transaction, project, branch))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "no branch of that name has been built");
    return transaction_finish(transaction, error);
}
