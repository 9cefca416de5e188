#include "daemon/service/regression_episodes.h"

#include "daemon/service/notify.h"
#include "matrix/model/each.h"

static const char *name_of(const BranchReplay *branch)
{
    return branch->ref + strlen(BRANCH_PREFIX);
}

static const Cell *cell_at(const BranchReplay *branch, CellRef cell_ref)
{
    const GPtrArray *cells = history_cells(branch->history, cell_ref.entry->record->build);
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
static const Transition *cheapest_transition(const BranchReplay *branch, const Episode *episode)
{
    const Transition *cheapest = NULL;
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

/* Finds the signature's Cause among the latest results of each combination of axes, which may come from
 * different builds. */
static Cause *find_cause(const BranchReplay *branch, const Episode *episode, const char *signature)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < episode->evidence->len; i++) {
        const Cell *cell = cell_at(branch, g_array_index(episode->evidence, CellRef, i));
        if (cell)
            g_ptr_array_add(cells, (Cell *)cell);
    }
    g_ptr_array_sort(cells, compare_ids);
    g_autoptr(GPtrArray) causes = causes_find(cells);
    for (guint i = 0; i < causes->len; i++)
        if (g_str_equal(((Cause *)causes->pdata[i])->signature, signature))
            return g_ptr_array_steal_index(causes, i);
    return NULL;
}

/* If the commit is the same, the trigger is the environment, even if no manifest shows a difference. The
 * recipe and its variables count as code. */
static const char *trigger_of(gboolean same_commit, const json_t *differences)
{
    if (same_commit)
        return "environment";
    size_t i;
    const json_t *difference;
    json_array_foreach (differences, i, difference)
        if (g_regex_match_simple("^(lock|host_tools|sandbox|card)\\b", peek_text(difference, "input"), 0, 0))
            return "both";
    return "code";
}

static json_t *episode_to_json(const Episode *episode)
{
    const Transition *transition = &g_array_index(episode->transitions, Transition, 0);
    return json_pack("{ss ss ss? sI sI}", "last_good", transition->last_good.entry->record->commit,
                     "first_bad", transition->first_bad.entry->record->commit, "fixed_in",
                     episode->state == REGRESSION_FIXED ? episode->closed_by->record->commit : NULL,
                     "first_build", (json_int_t)episode->opened_by->record->build, "last_build",
                     (json_int_t)episode->last_seen->record->build);
}

static gboolean is_in_lead_in(const BranchReplay *branch, const TimelineEntry *entry)
{
    return entry < &g_array_index(branch->timeline->entries, TimelineEntry, 0) + branch->lead_in;
}

/* A stored episode is frozen if it is over, and began too long ago for this timeline to recompute it. */
static gboolean is_frozen(const BranchReplay *branch, const json_t *episode)
{
    if (branch->lead_in == 0)
        return FALSE;
    const TimelineEntry *opening = timeline_find(branch->timeline, decode_integer(episode, "first_build"));
    return !opening || is_in_lead_in(branch, opening) ||
           !g_ptr_array_find_with_equal_func(branch->timeline->line, peek_text(episode, "last_good"),
                                             g_str_equal, NULL);
}

/* How many of the stored episodes are over. */
static size_t count_closed(const json_t *stored)
{
    return json_array_size(json_object_get(stored, "episodes")) -
           (stored && !decode_integer(stored, "closing_build"));
}

/* Discards the episodes that the replay made from seeing only a part of a frozen episode. */
static void drop_frozen(const BranchReplay *branch, GPtrArray *episodes, const json_t *stored)
{
    const TimelineEntry *horizon = NULL;
    for (size_t i = 0; i < count_closed(stored); i++) {
        const json_t *old = json_array_get(json_object_get(stored, "episodes"), i);
        const TimelineEntry *last = is_frozen(branch, old)
                                        ? timeline_find(branch->timeline, decode_integer(old, "last_build"))
                                        : NULL;
        horizon = last ? last : horizon;
    }
    while (episodes->len > 0) {
        const Episode *first = episodes->pdata[0];
        if (!first->closed_by ||
            !(is_in_lead_in(branch, first->opened_by) || (horizon && first->opened_by <= horizon)))
            break;
        g_ptr_array_remove_index(episodes, 0);
    }
}

/* The list keeps the stored episodes that are frozen, or that ended on commits which the branch no longer
 * has. Those episodes did happen. */
static json_t *list_episodes(const BranchReplay *branch, const GPtrArray *episodes, const json_t *stored)
{
    json_t *list = json_array();
    gint64 latest = ((const Episode *)episodes->pdata[episodes->len - 1])->opened_by->record->build;
    for (size_t i = 0; i < count_closed(stored); i++) {
        json_t *old = json_array_get(json_object_get(stored, "episodes"), i);
        gboolean lost = peek_text(old, "fixed_in") &&
                        !timeline_find(branch->timeline, decode_integer(old, "first_build"));
        if (decode_integer(old, "last_build") < latest && (lost || is_frozen(branch, old)))
            json_array_append(list, old);
    }
    size_t at = 0;
    EACH (const Episode, episode, episodes) {
        while (at < json_array_size(list) &&
               decode_integer(json_array_get(list, at), "first_build") < episode->opened_by->record->build)
            at++;
        json_array_insert_new(list,
                              episode->opened_by->record->build == latest ? json_array_size(list) : at++,
                              episode_to_json(episode));
    }
    return list;
}

static void save(const BranchReplay *branch, const FailureKey *failure_key, const GPtrArray *episodes,
                 const json_t *stored)
{
    Transaction *transaction = branch->history->transaction;
    const Episode *episode = episodes->pdata[episodes->len - 1];
    g_autoptr(json_t) list = list_episodes(branch, episodes, stored);
    if (!branch->from_scratch && episode->closed_by &&
        decode_integer(stored, "closing_build") == episode->closed_by->record->build &&
        json_equal(list, json_object_get(stored, "episodes")))
        return;
    const Transition *transition = cheapest_transition(branch, episode);
    const Cell *good = cell_at(branch, transition->last_good), *bad = cell_at(branch, transition->first_bad);
    Cause *cause = good && bad ? find_cause(branch, episode, failure_key->signature) : NULL;
    if (!cause)
        return;
    g_autoptr(json_t) shown = cause_to_json(cause);
    json_t *differences = cells_compare_inputs(transaction, good, bad);
    const TimelineEntry *from = transition->last_good.entry, *to = transition->first_bad.entry;
    gboolean same_commit = g_str_equal(from->record->commit, to->record->commit);
    const char *trigger = trigger_of(same_commit, differences);
    sql_run(transaction,
            "INSERT INTO regressions (id, project, branch, signature, category, text, "
            "hint, test, state, trigger, "
            "last_good_cell, first_bad_cell, differences, suspects, place, summary, cells, "
            "first_build, last_build, "
            "closing_build, episodes) VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, "
            "?13, ?14, ?15, ?16, ?17, "
            "?18, ?19, ?20, ?21) ON CONFLICT (id) DO UPDATE SET (category, text, hint, test, state, trigger, "
            "last_good_cell, first_bad_cell, differences, suspects, place, summary, cells, "
            "first_build, last_build, "
            "closing_build, episodes) = (?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, "
            "?16, ?17, ?18, ?19, ?20, ?21), inherited = inherited AND ?9 = 'open'",
            "nittttttttiijdjtjiinj", decode_integer(stored, "id"), branch->history->project, name_of(branch),
            failure_key->signature, CATEGORY_NAMES[cause->category], cause->text ? cause->text : "",
            cause->hint, cause->test, REGRESSION_STATE_NAMES[episode->state], trigger, good->id, bad->id,
            differences, same_commit ? 0 : MAX(1, from->depth - to->depth),
            json_incref(json_object_get(shown, "where")), cause->summary,
            json_incref(json_object_get(shown, "cells")), episode->opened_by->record->build,
            episode->last_seen->record->build, episode->closed_by ? episode->closed_by->record->build : 0,
            json_incref(list));
    cause_free(cause);
    RegressionChange change = {.was_open = stored && !decode_integer(stored, "closing_build"),
                               .inherited = decode_integer(stored, "inherited"),
                               .state = episode->state};
    notify_regression_change(transaction, branch->history->project,
                             stored ? decode_integer(stored, "id") : sql_inserted_id(transaction), &change);
}

static gboolean ends_open(const GPtrArray *episodes)
{
    return episodes->len > 0 && !((const Episode *)episodes->pdata[episodes->len - 1])->closed_by;
}

void regression_episodes_update(const BranchReplay *branch, const FailureKey *failure_key)
{
    History *history = branch->history;
    sqlite3_stmt *row =
        sql_query(history->transaction,
                  "SELECT id, last_build, closing_build, inherited, episodes AS 'episodes:json' FROM "
                  "regressions WHERE project = ? AND branch = ? AND signature = ?",
                  "itt", history->project, name_of(branch), failure_key->signature);
    g_autoptr(json_t) stored = sql_next(history->transaction, row) ? row_to_json(row) : NULL;
    sqlite3_reset(row);
    g_autoptr(GPtrArray) episodes = regression_replay(branch->timeline, failure_key);
    drop_frozen(branch, episodes, stored);
    gint64 last_build = decode_integer(stored, "last_build");
    if (!stored || ends_open(episodes) || timeline_find(branch->timeline, last_build)) {
        if (episodes->len > 0)
            save(branch, failure_key, episodes, stored);
        return;
    }
    if (decode_integer(stored, "closing_build"))
        return;

    /* A force-push removed the regression's commits. The regression is not fixed until its cells have
     * passed. */
    history_start_at_builds(history, branch->ref, last_build);
    while (history_read_more(history))
        continue;
    g_autoptr(Timeline) via_old_build = history_load_summaries(
        history,
        timeline_via_build(history_commit_graph(history), history_records(history), branch->ref, last_build));
    g_autoptr(GPtrArray) old_episodes = regression_replay(via_old_build, failure_key);
    if (old_episodes->len > 0)
        save(&(BranchReplay){history, branch->ref, via_old_build, branch->from_scratch, 0}, failure_key,
             old_episodes, stored);
}
