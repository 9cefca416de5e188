/* Decides which of a branch's regressions a build may change, and how much history is needed to recompute
 * them. */
#include "daemon/service/regression_episodes.h"
#include "matrix/model/each.h"

/* A replay covers this many of the latest builds, and all builds since the last good build of an open
 * regression. Episodes that ended before that are left as they are. */
#define RECENT_BUILDS 200
/* The replay also reads a lead-in of earlier builds, in which cells may last have passed. The lead-in has at
 * least LEAD_IN_BUILDS builds. It grows until it holds two builds of the whole matrix, or reaches
 * MAX_LEAD_IN_BUILDS. */
#define LEAD_IN_BUILDS 200
#define MAX_LEAD_IN_BUILDS 2000

/* The regressions of the ref ?2 that are open or have the signature ?3. */
#define AFFECTED_REGRESSIONS                                                                        \
    "(SELECT * FROM regressions WHERE project = ?1 AND branch = substr(?2, 12) AND state = 'open' " \
    "UNION ALL SELECT * FROM regressions WHERE project = ?1 AND branch = substr(?2, 12) AND signature = ?3)"

/* Returns the failure keys of the causes in a range of the ref's builds, and of AFFECTED_REGRESSIONS. Each
 * key comes from the signature's latest sighting. */
static GPtrArray *find_failure_keys(const BranchReplay *branch, const char *signature, gint64 first_build,
                                    gint64 last_build)
{
    Transaction *transaction = branch->history->transaction;
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT signature, step, test FROM sightings WHERE id IN (SELECT "
        " (SELECT id FROM sightings INDEXED BY sightings_of_signature CROSS JOIN places USING (build) "
        "  WHERE signature = wanted AND sightings.project = ?1 AND ref = ?2 AND cause ORDER BY build DESC) "
        " FROM (SELECT signature AS wanted FROM " AFFECTED_REGRESSIONS " UNION SELECT signature FROM places "
        "  CROSS JOIN sightings USING (build) WHERE places.project = ?1 AND ref = ?2 "
        "AND build BETWEEN ?4 AND ?5 AND cause)) "
        "ORDER BY id",
        "ittii", branch->history->project, branch->ref, signature, first_build, last_build);
    return sql_all(transaction, rows, row_to_json, (GDestroyNotify)json_decref);
}

/* The index of the first entry that a replay must judge. Negative if the timeline does not reach back that
 * far. `anchors` are the regressions that must be replayed from their last good build on. */
static int first_to_judge(const Timeline *timeline, const json_t *anchors)
{
    int first = (int)timeline->entries->len - RECENT_BUILDS;
    for (size_t i = 0; i < json_array_size(anchors); i++) {
        const json_t *anchor = json_array_get(anchors, i);
        const TimelineEntry *good = timeline_find(timeline, decode_integer(anchor, "good"));
        gboolean on_line = timeline_find(timeline, decode_integer(anchor, "last_build")) != NULL;
        if (!on_line && decode_integer(anchor, "closed"))
            continue;
        if (!good || !on_line)
            return -1;
        first = MIN(first, (int)(good - &g_array_index(timeline->entries, TimelineEntry, 0)));
    }
    return first;
}

static gboolean has_lead_in(const Timeline *timeline, gconstpointer anchors)
{
    int length = first_to_judge(timeline, anchors), whole = 0;
    for (int i = 0; i < length; i++)
        whole += g_array_index(timeline->entries, TimelineEntry, i).record->whole;
    return length >= (whole >= 2 ? LEAD_IN_BUILDS : MAX_LEAD_IN_BUILDS);
}

static gboolean never_enough(G_GNUC_UNUSED const Timeline *timeline, G_GNUC_UNUSED gconstpointer context)
{
    return FALSE;
}

static void branch_replay_clear(BranchReplay *branch)
{
    g_clear_pointer(&branch->timeline, timeline_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchReplay, branch_replay_clear)

/* Loads a timeline that is long enough to replay. A build that comes out of order may move the end of a
 * recently closed regression, however long ago that regression opened. */
static void load_timeline(BranchReplay *branch, const char *signature, gboolean out_of_order)
{
    History *history = branch->history;
    sqlite3_stmt *rows = sql_query(
        history->transaction,
        "SELECT (SELECT build FROM cells WHERE id = last_good_cell) AS good, last_build, closed FROM "
        "(SELECT *, FALSE AS closed FROM " AFFECTED_REGRESSIONS
        " UNION ALL SELECT *, TRUE FROM regressions WHERE ?4 "
        " AND project = ?1 AND branch = substr(?2, 12) AND closing_build >= (SELECT min(build) FROM "
        " (SELECT build FROM places WHERE project = ?1 AND ref = ?2 AND picture IS NOT NULL "
        "ORDER BY build DESC LIMIT ?5)))",
        "ittdd", history->project, branch->ref, signature, out_of_order, TIMELINE_MAX_OUT_OF_ORDER);
    g_autoptr(json_t) anchors = sql_array(history->transaction, rows);
    branch_replay_clear(branch);
    branch->timeline =
        history_timeline(history, branch->ref, branch->from_scratch ? never_enough : has_lead_in, anchors);
    branch->lead_in = history_is_partial(history) ? first_to_judge(branch->timeline, anchors) : 0;
    history_load_summaries(history, branch->timeline);
}

static void update_each(const BranchReplay *branch, const GPtrArray *failure_keys)
{
    EACH (const json_t, failure_key, failure_keys)
        regression_episodes_update(branch, &(FailureKey){peek_text(failure_key, "signature"),
                                                         peek_text(failure_key, "step"),
                                                         peek_text(failure_key, "test")});
}

/* Whether the build only adds to the end of the timeline, so that closed regressions stay closed. */
static gboolean only_extends_timeline(const BranchReplay *branch, gint64 build)
{
    const BuildRecord *previous = NULL;
    const GPtrArray *records = history_records(branch->history);
    EACH (const BuildRecord, record, records)
        if (record->build != build && g_strcmp0(record->ref, branch->ref) == 0)
            previous = record;
    const TimelineEntry *entry = timeline_find(branch->timeline, build);
    const TimelineEntry *before = previous ? timeline_find(branch->timeline, previous->build) : NULL;
    return entry && entry->depth == 0 && (!previous || (before && before < entry));
}

/* The oldest of the ref's own builds among the recent ones. */
static gint64 first_recent_build(const Timeline *timeline)
{
    gint64 first = G_MAXINT64;
    for (int i = MAX(0, (int)timeline->entries->len - RECENT_BUILDS); i < (int)timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own)
            first = MIN(first, entry->record->build);
    }
    return first;
}

void regression_update_branch(History *history, const char *ref, gint64 build)
{
    g_auto(BranchReplay) branch = {history, ref, history_timeline(history, ref, NULL, NULL), build == 0, 0};
    g_autoptr(GPtrArray) failure_keys =
        only_extends_timeline(&branch, build) ? find_failure_keys(&branch, NULL, build, build) : NULL;
    if (failure_keys && failure_keys->len == 0)
        return;
    load_timeline(&branch, NULL, !failure_keys);
    if (!failure_keys)
        failure_keys = find_failure_keys(
            &branch, NULL, branch.from_scratch ? 0 : first_recent_build(branch.timeline), G_MAXINT64);
    update_each(&branch, failure_keys);
}

void regression_update_narrow(History *history, const char *ref, const char *signature)
{
    g_auto(BranchReplay) branch = {.history = history, .ref = ref};
    g_autoptr(GPtrArray) failure_keys = find_failure_keys(&branch, signature, 0, 0);
    if (failure_keys->len == 0)
        return;
    load_timeline(&branch, signature, FALSE);
    update_each(&branch, failure_keys);
}
