#include "daemon/service/carry.h"

#include "daemon/service/commit_status.h"
#include "daemon/service/history_update.h"
#include "daemon/service/notify.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/build_records.h"
#include "daemon/store/builds.h"
#include "daemon/store/carried_builds.h"
#include "daemon/store/commits.h"
#include "matrix/model/each.h"
#include "matrix/triage/triage.h"

typedef struct {
    Transaction *transaction;
    gint64 project;
    GPtrArray *lists; /* owns what of_commit has returned */
} Lookup;

static GPtrArray *list_of_commit(Transaction *transaction, gint64 project, const char *commit)
{
    GPtrArray *candidates = carried_builds_list_candidates_of_commit(transaction, project, commit);
    EACH (CarryCandidate, candidate, candidates)
        candidate->sets_status = candidate->build->kind == REQUEST_RERUN && candidate->build->chosen_cells &&
                                 rerun_sets_status(transaction, candidate->build->id);
    return candidates;
}

static const GPtrArray *of_commit(gpointer context, const char *commit)
{
    Lookup *lookup = context;
    GPtrArray *candidates = list_of_commit(lookup->transaction, lookup->project, commit);
    g_ptr_array_add(lookup->lists, candidates);
    return candidates;
}

gboolean carry_is_possible(Store *store, gint64 project, const BuildRequest *request)
{
    if (!carry_is_allowed(request))
        return FALSE;
    g_autoptr(Transaction) transaction = transaction_read(store);
    return carried_builds_has_hash(transaction, project);
}

static CommitGraph *read_graph(const char *ancestry)
{
    CommitGraph *graph = commit_graph_new();
    for (const char *line = ancestry, *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autofree char *commit = g_strndup(line, end - line);
        char *parents = commit + strcspn(commit, " ");
        if (*parents)
            *parents++ = '\0';
        commit_graph_add(graph, commit, parents);
    }
    return graph;
}

static GPtrArray *list_base(Transaction *transaction, const BuildSummary *build)
{
    g_auto(History) history = {.transaction = transaction, .project = build->project};
    g_autofree char *ref =
        build->base ? g_strconcat(BRANCH_PREFIX, build->base, NULL) : history_default_branch(&history);
    return carried_builds_list_candidates(transaction, build->project, ref, build->id);
}

static void take_verdict(Transaction *transaction, gint64 build, const BuildSummary *source)
{
    g_autofree char *reason = carry_explain(source);
    carried_builds_set_source(transaction, build, source, reason);
    notify_build_change(transaction, build);
}

static void finish(Transaction *transaction, const BuildSummary *build, const PathsCheck *check,
                   const BuildSummary *source)
{
    build_queue_mark_planned(transaction, build->id, check->source, check->recipe);
    history_update_add_build(transaction, build->id, check->ancestry, check->ref_ancestry);
    build_records_set_results(transaction, build->id, 0, TRIAGE_VERSION);
    commits_set_same_as(transaction, build->project, check->source->commit, source->commit);
    take_verdict(transaction, build->id, source);
}

static void record_progress(Transaction *transaction, gint64 build, const PathsCheck *check,
                            CarryDecision decision)
{
    g_autofree char *reason =
        decision.action == CARRY_WAIT
            ? g_strdup_printf("waiting for build %" G_GINT64_FORMAT ", which has the same files in the "
                              "recipe's paths",
                              decision.source->id)
            : NULL;
    carried_builds_set_hash(transaction, build, check->hash);
    carried_builds_set_progress(transaction, build, decision.action == CARRY_BUILD ? NULL : check->tier,
                                reason);
}

gboolean carry_try(Store *store, gint64 id, const PathsCheck *check, CarryAction *action, gint64 *awaited,
                   GError **error)
{
    g_autoptr(CommitGraph) graph = read_graph(check->ancestry);
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(BuildSummary) stored = builds_find_summary(transaction, id);
    if (!stored)
        return transaction_finish(transaction, error);
    BuildSummary build = *stored;
    build.commit = check->source->commit;
    build.tier = check->tier;
    g_autoptr(GPtrArray) own = carried_builds_list_candidates(transaction, build.project, build.ref, id);
    g_autoptr(GPtrArray) base = list_base(transaction, &build);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    CarryDecision decision = carry_decide(&(CarryFacts){
        .build = &build,
        .hash = check->hash,
        .wider_tiers = check->wider_tiers,
        .publishes = check->publishes,
        .on_ref = check->ref_ancestry || build.event == FORGE_EVENT_PULL_REQUEST,
        .own = own,
        .base = base,
        .graph = graph,
        .of_commit = of_commit,
        .context = &(Lookup){transaction, build.project, lists},
    });
    record_progress(transaction, id, check, decision);
    if (decision.action == CARRY_VERDICT)
        finish(transaction, &build, check, decision.source);
    *action = decision.action;
    *awaited = decision.action == CARRY_WAIT ? decision.source->id : 0;
    return transaction_finish(transaction, error);
}

void carry_follow_rerun(Transaction *transaction, gint64 id)
{
    g_autoptr(BuildSummary) rerun = builds_find_summary(transaction, id);
    if (!rerun || !rerun->commit || !carried_builds_has_hash(transaction, rerun->project))
        return;
    g_autoptr(GPtrArray) candidates = list_of_commit(transaction, rerun->project, rerun->commit);
    EACH (const CarryCandidate, earlier, candidates) {
        const BuildSummary *standing = carry_find_replacement(candidates, earlier->build->id);
        if (!standing || standing->id != id)
            continue;
        g_autoptr(GArray) carried = carried_builds_list(transaction, earlier->build->id);
        for (guint i = 0; i < carried->len; i++)
            take_verdict(transaction, g_array_index(carried, gint64, i), standing);
    }
}
