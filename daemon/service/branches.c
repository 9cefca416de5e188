#include "daemon/service/branches.h"

#include "daemon/service/commit_status.h"
#include "daemon/service/history.h"
#include "daemon/store/build_records.h"
#include "daemon/store/carried_builds.h"
#include "daemon/store/regressions.h"

GPtrArray *branch_list(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *default_ref = history_default_branch(&history);
    g_autoptr(GPtrArray) branches = branches_list(transaction, project, default_ref, page);
    return transaction_finish(transaction, error) ? g_steal_pointer(&branches) : NULL;
}

typedef struct {
    Transaction *transaction;
    const char *ref;
    LastBuildSearch *search;
} FinishedBuildVisit;

static gboolean visit_finished_build(const FinishedBuild *build, gpointer context)
{
    const FinishedBuildVisit *visit = context;
    gboolean counts = branch_status_counts_build(visit->ref, build) &&
                      (!build->chosen_cells || rerun_sets_status(visit->transaction, build->id));
    return !counts || last_build_search_add(visit->search, build);
}

static BranchStatus *read_status(History *history, const char *ref)
{
    g_autoptr(Timeline) timeline = history_timeline(history, ref);
    while (!branch_status_has_enough(timeline) && history_extend_timeline(history, ref, &timeline))
        continue;
    g_auto(LastBuildSearch) search = {0};
    branches_visit_finished_builds(history->transaction, history->project, ref, visit_finished_build,
                                   &(FinishedBuildVisit){history->transaction, ref, &search});
    return branch_status_new(ref, timeline, history_cell_source(history), search.gave_verdict);
}

/* NULL unless the ref's last build carried a verdict from another ref. */
static BranchStatus *read_carried_status(History *history, const char *name)
{
    g_autofree char *ref = NULL;
    gint64 source = carried_builds_find_from_base(history->transaction, history->project, name, &ref);
    g_autoptr(BuildRecord) record = source ? build_records_find(history->transaction, source) : NULL;
    g_autoptr(GPtrArray) records =
        record ? build_records_list_of_commit(history->transaction, history->project, record->commit) : NULL;
    return records ? branch_status_new_carried(ref, records, source, history_cell_source(history)) : NULL;
}

BranchStatus *branch_find_status(Store *store, gint64 project, const char *ref, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *default_ref = ref ? NULL : history_default_branch(&history);
    g_autofree char *full_ref = build_records_find_ref(transaction, project, ref ? ref : default_ref);
    g_autoptr(BranchStatus) status = read_carried_status(&history, ref ? ref : default_ref);
    if (!status && full_ref)
        status = read_status(&history, full_ref);
    if (!status)
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "there is no such branch or tag with a build that gave a verdict");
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
