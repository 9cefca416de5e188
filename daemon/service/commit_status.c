#include "daemon/service/commit_status.h"

#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "matrix/history/branch_status.h"
#include "matrix/history/commit_status_rules.h"
#include "matrix/model/each.h"

/* `builds` are the BuildSummaries of the same commit. */
static gboolean chosen_cells_set_status(Transaction *transaction, const GPtrArray *builds,
                                        const BuildSummary *rerun)
{
    const BuildSummary *baseline = rerun_find_baseline(builds, rerun);
    g_autoptr(Build) build = baseline ? builds_find(transaction, rerun->id) : NULL;
    if (!build || !build->request->cells)
        return FALSE;
    g_autoptr(GPtrArray) results =
        cells_list_results(transaction, build->project_id, rerun->commit, baseline->id, rerun->id);
    g_autofree char *text = builds_find_recipe(transaction, rerun->id);
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    return rerun_replaces_baseline(&(RerunFacts){
        .rerun = rerun,
        .baseline = baseline,
        .builds = builds,
        .chosen = build->request->cells,
        .results = results,
        .recipe = recipe,
    });
}

gboolean rerun_sets_status(Transaction *transaction, gint64 id)
{
    g_autoptr(Build) build = builds_find(transaction, id);
    g_autoptr(BuildSummary) rerun = builds_find_summary(transaction, id);
    if (!build || !rerun)
        return FALSE;
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, build->project_id, rerun->commit);
    return chosen_cells_set_status(transaction, builds, rerun);
}

static const BuildSummary *choose_build(Transaction *transaction, const GPtrArray *builds)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    EACH (BuildSummary, summary, builds)
        if (summary->chosen_cells ? chosen_cells_set_status(transaction, builds, summary)
                                  : !commit_status_awaits_repeat(builds, summary))
            g_ptr_array_add(candidates, summary);
    return commit_status_choose_build(candidates);
}

BuildSummary *commit_status_find_of_pull_request(Transaction *transaction, gint64 project, const char *ref,
                                                 const char *commit, const char *base)
{
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, project, commit);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    EACH (BuildSummary, summary, builds)
        if (g_strcmp0(summary->ref, ref) == 0 && g_strcmp0(summary->base, base) == 0)
            g_ptr_array_add(own, summary);
    const BuildSummary *chosen = choose_build(transaction, own);
    return chosen ? builds_find_summary(transaction, chosen->id) : NULL;
}

BuildSummary *commit_status_find_of_ref(Transaction *transaction, gint64 project, const char *ref,
                                        const char *commit)
{
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, project, commit);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    EACH (BuildSummary, summary, builds)
        if (branch_status_may_decide(ref, summary) &&
            (!summary->chosen_cells || chosen_cells_set_status(transaction, builds, summary)))
            g_ptr_array_add(own, summary);
    const BuildSummary *chosen = commit_status_choose_build(own);
    return chosen ? builds_find_summary(transaction, chosen->id) : NULL;
}

Build *commit_status_find_build(Store *store, gint64 project, const char *commit, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, project, commit);
    const BuildSummary *chosen = choose_build(transaction, builds);
    g_autoptr(Build) build = chosen ? builds_find(transaction, chosen->id) : NULL;
    if (build)
        builds_load_cells(transaction, build);
    return transaction_finish(transaction, error) ? g_steal_pointer(&build) : NULL;
}
