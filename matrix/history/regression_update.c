#include "matrix/history/regression_update.h"

#include "matrix/model/cell_inputs.h"
#include "matrix/model/each.h"
#include "matrix/verdict/causes.h"

/* How many sets of cells have their causes kept. */
#define MAX_KNOWN_CAUSES 8

static gboolean is_in_lead_in(const BranchReplay *branch, const TimelineEntry *entry)
{
    return entry < &g_array_index(branch->timeline->entries, TimelineEntry, 0) + branch->lead_in;
}

/* A stored episode is frozen if it is over, and began too long ago for this timeline to recompute it. */
static gboolean is_frozen(const BranchReplay *branch, const Episode *closed)
{
    if (branch->lead_in == 0)
        return FALSE;
    const TimelineEntry *opening = timeline_find(branch->timeline, closed->first_build);
    return !opening || is_in_lead_in(branch, opening) ||
           !g_ptr_array_find_with_equal_func(branch->timeline->line, closed->last_good, g_str_equal, NULL);
}

static guint count_closed_episodes(const Regression *stored)
{
    return stored ? stored->episodes->len - (stored->state == REGRESSION_OPEN) : 0;
}

GPtrArray *regression_update_replay(const BranchReplay *branch, const FailureKey *failure_key,
                                    const Regression *stored)
{
    const TimelineEntry *last_frozen = NULL;
    for (guint i = 0; i < count_closed_episodes(stored); i++) {
        const Episode *old = stored->episodes->pdata[i];
        if (is_frozen(branch, old))
            last_frozen = timeline_find(branch->timeline, old->last_build) ?: last_frozen;
    }
    GPtrArray *episodes = regression_replay(branch->timeline, failure_key);
    while (episodes->len > 0) {
        const ReplayedEpisode *first = episodes->pdata[0];
        if (!first->closed_by ||
            !(is_in_lead_in(branch, first->opened_by) || (last_frozen && first->opened_by <= last_frozen)))
            break;
        g_ptr_array_remove_index(episodes, 0);
    }
    return episodes;
}

static const ReplayedEpisode *last_of(const GPtrArray *episodes)
{
    return episodes->pdata[episodes->len - 1];
}

gboolean regression_update_is_orphaned(const Timeline *timeline, const GPtrArray *episodes,
                                       const Regression *stored)
{
    gboolean ends_open = episodes->len > 0 && !last_of(episodes)->closed_by;
    return stored && !ends_open && !timeline_find(timeline, regression_latest_episode(stored)->last_build);
}

gboolean regression_update_is_unfounded(const BranchReplay *branch, const GPtrArray *episodes,
                                        const Regression *stored)
{
    if (!stored || stored->state != REGRESSION_OPEN || episodes->len > 0 || branch->from_scratch)
        return FALSE;
    const Episode *open = regression_latest_episode(stored);
    return timeline_find(branch->timeline, open->first_build) &&
           timeline_find(branch->timeline, open->last_build) &&
           g_ptr_array_find_with_equal_func(branch->timeline->line, open->last_good, g_str_equal, NULL);
}

static Episode *episode_of(const Timeline *timeline, const ReplayedEpisode *replayed)
{
    const Transition *transition = &g_array_index(replayed->transitions, Transition, 0);
    const TimelineEntry *good = transition->last_good.entry;
    int depth = timeline_last_good_depth(timeline, good, transition->first_bad.entry);
    return episode_copy(&(Episode){
        .last_good = depth == good->depth ? good->record->commit : timeline->line->pdata[depth],
        .first_bad = transition->first_bad.entry->record->commit,
        .fixed_in = replayed->state == REGRESSION_FIXED ? replayed->closed_by->record->commit : NULL,
        .first_build = replayed->opened_by->record->build,
        .last_build = replayed->last_seen->record->build,
    });
}

/* The list keeps the stored episodes that are frozen, or that ended on commits which the branch no longer
 * has. Those episodes did happen. */
static GPtrArray *merge_episodes(const BranchReplay *branch, const GPtrArray *episodes,
                                 const Regression *stored)
{
    GPtrArray *merged = episode_list_new();
    gint64 latest = last_of(episodes)->opened_by->record->build;
    for (guint i = 0; i < count_closed_episodes(stored); i++) {
        const Episode *old = stored->episodes->pdata[i];
        gboolean lost = old->fixed_in && !timeline_find(branch->timeline, old->first_build);
        if (old->last_build < latest && (lost || is_frozen(branch, old)))
            g_ptr_array_add(merged, episode_copy(old));
    }
    int at = 0;
    EACH (const ReplayedEpisode, replayed, episodes) {
        Episode *episode = episode_of(branch->timeline, replayed);
        while ((guint)at < merged->len && ((Episode *)merged->pdata[at])->first_build < episode->first_build)
            at++;
        g_ptr_array_insert(merged, episode->first_build == latest ? -1 : at++, episode);
    }
    return merged;
}

static gboolean is_stored_already(const Regression *stored, gint64 closing_build, const GPtrArray *episodes)
{
    if (!stored || !closing_build || stored->closing_build != closing_build ||
        stored->episodes->len != episodes->len)
        return FALSE;
    for (guint i = 0; i < episodes->len; i++)
        if (!episode_equal(episodes->pdata[i], stored->episodes->pdata[i]))
            return FALSE;
    return TRUE;
}

static const Cell *cell_at(const BranchReplay *branch, CellRef cell_ref)
{
    const GPtrArray *cells = branch->cells.cells_of(branch->cells.context, cell_ref.entry->record->build);
    return (guint)cell_ref.cell < cells->len ? cells->pdata[cell_ref.cell] : NULL;
}

static gint64 cost_of(const Cell *cell)
{
    gint64 milliseconds = 0;
    if (cell)
        EACH (const Step, step, cell->outcome.steps)
            milliseconds += step->duration_ms;
    return milliseconds;
}

/* The cost is the sum of both cells, since a bisect builds about as many passing commits as failing ones. */
static const Transition *cheapest_transition(const BranchReplay *branch, const ReplayedEpisode *episode)
{
    const Transition *cheapest = &g_array_index(episode->transitions, Transition, 0);
    gint64 least = G_MAXINT64;
    for (guint i = 0; i < episode->transitions->len; i++) {
        const Transition *transition = &g_array_index(episode->transitions, Transition, i);
        gint64 cost =
            cost_of(cell_at(branch, transition->last_good)) + cost_of(cell_at(branch, transition->first_bad));
        if (cost < least) {
            least = cost;
            cheapest = transition;
        }
    }
    return cheapest;
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    gint64 left = (*(Cell *const *)a)->id, right = (*(Cell *const *)b)->id;
    return (left > right) - (left < right);
}

GHashTable *regression_update_new_known_causes(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *list_causes(const GPtrArray *cells, OtherCells others)
{
    g_autoptr(CauseIndex) index = cause_index_new(cells, others);
    return g_ptr_array_ref(cause_index_list(index));
}

static GPtrArray *find_all_causes(GHashTable *known, const GPtrArray *cells, OtherCells others)
{
    if (!known)
        return list_causes(cells, others);
    GByteArray *addresses = g_byte_array_new();
    g_byte_array_append(addresses, (const guint8 *)cells->pdata, cells->len * sizeof *cells->pdata);
    g_byte_array_append(addresses, (const guint8 *)&others, sizeof others);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(addresses);
    if (!g_hash_table_contains(known, key)) {
        if (g_hash_table_size(known) == MAX_KNOWN_CAUSES)
            g_hash_table_remove_all(known);
        g_hash_table_insert(known, g_bytes_ref(key), list_causes(cells, others));
    }
    return g_ptr_array_ref(g_hash_table_lookup(known, key));
}

/* The evidence lacks the cells that stopped before they could show the failure, and those that the branch has
 * never built. The last build of the whole matrix, under any name, says which those are. */
static OtherCells find_other_cells(const BranchReplay *branch, const TimelineEntry *last_seen)
{
    const TimelineEntry *whole = last_seen;
    while (!whole->record->whole && whole > &g_array_index(branch->timeline->entries, TimelineEntry, 0))
        whole--;
    return (OtherCells){branch->cells.cells_of(branch->cells.context, last_seen->record->build),
                        branch->cells.cells_of(branch->cells.context, whole->record->build)};
}

/* Finds the signature's Cause among the latest results of each combination of axes, which may come from
 * different builds. */
static Cause *find_cause(const BranchReplay *branch, const ReplayedEpisode *episode, const char *signature)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < episode->evidence->len; i++) {
        const Cell *cell = cell_at(branch, g_array_index(episode->evidence, CellRef, i));
        if (cell)
            g_ptr_array_add(cells, (Cell *)cell);
    }
    g_ptr_array_sort(cells, compare_ids);
    g_autoptr(GPtrArray) causes =
        find_all_causes(branch->known_causes, cells, find_other_cells(branch, episode->last_seen));
    EACH (const Cause, cause, causes)
        if (g_str_equal(cause->signature, signature)) {
            g_autoptr(json_t) copy = cause_to_json(cause);
            return cause_from_json(copy);
        }
    return NULL;
}

static int count_suspects(const Timeline *timeline, const Transition *transition)
{
    const TimelineEntry *good = transition->last_good.entry, *bad = transition->first_bad.entry;
    return g_str_equal(good->record->commit, bad->record->commit)
               ? 0
               : MAX(1, timeline_last_good_depth(timeline, good, bad) - bad->depth);
}

RegressionUpdate regression_update_make(const BranchReplay *branch, const char *signature,
                                        const GPtrArray *episodes, const Regression *stored)
{
    if (episodes->len == 0)
        return (RegressionUpdate){0};
    const ReplayedEpisode *latest = last_of(episodes);
    gint64 closing_build = latest->closed_by ? latest->closed_by->record->build : 0;
    g_autoptr(GPtrArray) merged = merge_episodes(branch, episodes, stored);
    if (!branch->from_scratch && is_stored_already(stored, closing_build, merged))
        return (RegressionUpdate){0};
    const Transition *transition = cheapest_transition(branch, latest);
    const Cell *good = cell_at(branch, transition->last_good), *bad = cell_at(branch, transition->first_bad);
    Cause *cause = good && bad ? find_cause(branch, latest, signature) : NULL;
    if (!cause)
        return (RegressionUpdate){0};

    Regression *regression = g_new(Regression, 1);
    *regression = (Regression){
        .id = stored ? stored->id : 0,
        .signature = g_strdup(signature),
        .category = cause->category,
        .text = g_strdup(cause->text ? cause->text : ""),
        .hint = g_steal_pointer(&cause->hint),
        .test = g_steal_pointer(&cause->test),
        .state = latest->state,
        .last_good_cell = good->id,
        .first_bad_cell = bad->id,
        .suspects = count_suspects(branch->timeline, transition),
        .where = g_steal_pointer(&cause->where),
        .summary = g_steal_pointer(&cause->summary),
        .cells = g_steal_pointer(&cause->cells),
        .closing_build = closing_build,
        .episodes = g_steal_pointer(&merged),
    };
    cause_free(cause);
    return (RegressionUpdate){regression, good, bad};
}

/* If the commit is the same, the trigger is the environment, even if no manifest shows a difference. */
static RegressionTrigger trigger_of(gboolean same_commit, const GPtrArray *differences)
{
    if (same_commit)
        return REGRESSION_TRIGGER_ENVIRONMENT;
    return cell_inputs_machine_differs(differences) ? REGRESSION_TRIGGER_BOTH : REGRESSION_TRIGGER_CODE;
}

void regression_set_differences(Regression *regression, GPtrArray *differences)
{
    regression->differences = differences;
    regression->trigger = trigger_of(regression->suspects == 0, differences);
}
