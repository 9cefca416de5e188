#include "daemon/service/regression_update.h"

#include "daemon/service/compare.h"
#include "daemon/service/notify.h"
#include "daemon/store/build_records.h"
#include "daemon/store/regressions.h"
#include "daemon/store/sightings.h"
#include "matrix/history/regression_inheritance.h"
#include "matrix/history/regression_update.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"

/* regression_update_narrow_all tries at most this many branches. */
#define MAX_BRANCHES_NARROWED 10

typedef struct {
    History *history;
    const char *ref;
    const char *name; /* `ref` without refs/heads/ */
    /* One commit may break hundreds of tests in the same cells. These two keep what they share. */
    GHashTable *known_causes;
    GHashTable *differences; /* lists of InputDifference, by the ids of the good and the bad cell */
} BranchUpdate;

static BranchUpdate branch_update_new(History *history, const char *ref)
{
    return (BranchUpdate){
        history, ref, ref + strlen(BRANCH_PREFIX), regression_update_new_known_causes(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
}

static void branch_update_clear(BranchUpdate *branch)
{
    g_hash_table_unref(branch->known_causes);
    g_hash_table_unref(branch->differences);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchUpdate, branch_update_clear)

static GPtrArray *find_differences(const BranchUpdate *branch, const Cell *good, const Cell *bad)
{
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, good->id, bad->id);
    if (!g_hash_table_contains(branch->differences, key))
        g_hash_table_insert(branch->differences, g_strdup(key),
                            compare_cell_inputs(branch->history->transaction, good, bad));
    return g_ptr_array_ref(g_hash_table_lookup(branch->differences, key));
}

static gboolean is_inherited(const BranchUpdate *branch, const Regression *regression)
{
    History *history = branch->history;
    g_autofree char *default_ref = history_default_branch(history);
    g_autoptr(GPtrArray) others =
        regressions_list_of_signature(history->transaction, history->project, regression->signature);
    gboolean is_new_branch =
        !build_records_has_verdict_before(history->transaction, history->project, branch->ref,
                                          regression_latest_episode(regression)->first_build);
    return regression_is_inherited(history_commit_graph(history), regression, others,
                                   default_ref ? default_ref + strlen(BRANCH_PREFIX) : NULL, is_new_branch);
}

static void save(const BranchUpdate *branch, RegressionUpdate update, const Regression *stored)
{
    g_autoptr(Regression) regression = update.regression;
    if (!regression)
        return;
    Transaction *transaction = branch->history->transaction;
    regression->project_id = branch->history->project;
    regression->branch = g_strdup(branch->name);
    regression_set_differences(regression, find_differences(branch, update.last_good, update.first_bad));

    gboolean was_open = stored && stored->state == REGRESSION_OPEN;
    gboolean is_open = regression->state == REGRESSION_OPEN;
    RegressionChange change = {
        .was_open = was_open,
        .inherited = was_open ? stored->inherited : is_open && is_inherited(branch, regression),
        .state = regression->state,
    };
    regression->inherited = is_open && change.inherited;
    regressions_save(transaction, regression);
    notify_regression_change(transaction, regression, &change);
}

/* Replays the commits that a force-push removed, followed by the branch's later builds. */
static void update_orphaned(const BranchUpdate *branch, const BranchReplay *replay,
                            const FailureKey *failure_key, const Regression *stored)
{
    History *history = branch->history;
    gint64 last_build = regression_latest_episode(stored)->last_build;
    history_start_at_builds(history, branch->ref, last_build);
    while (history_read_more(history))
        continue;
    g_autoptr(Timeline) timeline =
        timeline_via_build(history_commit_graph(history), history_records(history), branch->ref, last_build);
    BranchReplay detour = {history_load_summaries(history, timeline), 0, replay->from_scratch, replay->cells,
                           replay->known_causes};
    g_autoptr(GPtrArray) episodes = regression_replay(timeline, failure_key);
    save(branch, regression_update_make(&detour, failure_key->signature, episodes, stored), stored);
}

static void drop(const BranchUpdate *branch, Regression *stored)
{
    Transaction *transaction = branch->history->transaction;
    RegressionChange change = {.was_open = TRUE, .inherited = stored->inherited, .state = REGRESSION_DROPPED};
    stored->state = REGRESSION_DROPPED;
    stored->inherited = FALSE;
    stored->closing_build = regression_latest_episode(stored)->last_build;
    regressions_save(transaction, stored);
    notify_regression_change(transaction, stored, &change);
}

static void update_one(const BranchUpdate *branch, const BranchReplay *replay, const Failure *cause)
{
    FailureKey failure_key = {cause->signature, cause->step, cause->test};
    g_autoptr(Regression) stored = regressions_find_on_branch(
        branch->history->transaction, branch->history->project, branch->name, cause->signature);
    g_autoptr(GPtrArray) episodes = regression_update_replay(replay, &failure_key, stored);
    if (regression_update_is_unfounded(replay, episodes, stored))
        drop(branch, stored);
    else if (!regression_update_is_orphaned(replay->timeline, episodes, stored))
        save(branch, regression_update_make(replay, cause->signature, episodes, stored), stored);
    else if (stored->state == REGRESSION_OPEN)
        update_orphaned(branch, replay, &failure_key, stored);
}

/* Extends the timeline until it is long enough to replay. A build that comes out of order may move the end of
 * a recently closed regression, however long ago that regression opened. */
static BranchReplay prepare_replay(const BranchUpdate *branch, Timeline **timeline, const char *signature,
                                   gboolean out_of_order, gboolean from_scratch)
{
    History *history = branch->history;
    g_autoptr(GArray) spans = regressions_list_spans(history->transaction, history->project, branch->name,
                                                     signature, out_of_order ? TIMELINE_MAX_OUT_OF_ORDER : 0);
    while ((from_scratch || !replay_window_is_complete(*timeline, spans)) &&
           history_extend_timeline(history, branch->ref, timeline))
        continue;
    return (BranchReplay){
        .timeline = history_load_summaries(history, *timeline),
        .lead_in = history_is_partial(history) ? replay_window_start(*timeline, spans) : 0,
        .from_scratch = from_scratch,
        .cells = history_cell_source(history),
        .known_causes = branch->known_causes,
    };
}

static GPtrArray *list_causes(const BranchUpdate *branch, const char *signature, gint64 first_build,
                              gint64 last_build)
{
    return sightings_list_causes(branch->history->transaction, branch->history->project, branch->name,
                                 signature, first_build, last_build);
}

void regression_update_branch(History *history, const char *ref, gint64 build)
{
    g_auto(BranchUpdate) branch = branch_update_new(history, ref);
    g_autoptr(Timeline) timeline = history_timeline(history, ref);
    gboolean in_order = replay_window_only_extends(timeline, history_records(history), ref, build);
    g_autoptr(GPtrArray) causes = in_order ? list_causes(&branch, NULL, build, build) : NULL;
    if (in_order && causes->len == 0)
        return;
    BranchReplay replay = prepare_replay(&branch, &timeline, NULL, !in_order, build == 0);
    if (!in_order)
        causes =
            list_causes(&branch, NULL, build ? replay_window_first_recent_build(timeline) : 0, G_MAXINT64);
    EACH (const Failure, cause, causes)
        update_one(&branch, &replay, cause);
}

void regression_update_narrow(History *history, const char *branch_name, const char *signature)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch_name, NULL);
    g_auto(BranchUpdate) branch = branch_update_new(history, ref);
    g_autoptr(GPtrArray) causes = list_causes(&branch, signature, 0, 0);
    if (causes->len == 0)
        return;
    g_autoptr(Timeline) timeline = history_timeline(history, ref);
    BranchReplay replay = prepare_replay(&branch, &timeline, signature, FALSE, FALSE);
    EACH (const Failure, cause, causes)
        update_one(&branch, &replay, cause);
}

void regression_update_narrow_all(History *history)
{
    g_autoptr(GPtrArray) branches = regressions_list_branches_with_suspects(
        history->transaction, history->project, MAX_BRANCHES_NARROWED);
    EACH (const char, branch, branches)
        regression_update_narrow(history, branch, NULL);
}
