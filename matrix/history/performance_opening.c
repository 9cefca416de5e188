#include "matrix/history/performance_opening.h"

#include "matrix/history/cell_difference.h"
#include "matrix/history/performance_rules.h"
#include "matrix/model/each.h"

static const TimelineEntry *first_entry(const Timeline *timeline)
{
    return &g_array_index(timeline->entries, TimelineEntry, 0);
}

TimelineCell performance_find_previous(const PerformanceBranch *branch, const TimelineEntry *entry,
                                       const char *key)
{
    TimelineCell found = {0};
    while (!found.cell && entry > first_entry(branch->timeline))
        if ((--entry)->own)
            found = timeline_cell_at(branch, entry, key);
    return found;
}

/* A new branch starts from any build of an earlier commit. */
static TimelineCell find_start(const PerformanceBranch *branch, const TimelineEntry *entry, const char *key)
{
    TimelineCell found = performance_find_previous(branch, entry, key);
    for (const TimelineEntry *earlier = entry; !found.cell && earlier > first_entry(branch->timeline);)
        if ((--earlier)->depth > entry->depth)
            found = timeline_cell_at(branch, earlier, key);
    return found;
}

static TimelineCell find_next(const PerformanceBranch *branch, const TimelineEntry *entry, const char *key)
{
    TimelineCell found = {0};
    while (!found.cell && ++entry < first_entry(branch->timeline) + branch->timeline->entries->len)
        if (entry->own)
            found = timeline_cell_at(branch, entry, key);
    return found;
}

static int compare_distances(gconstpointer first, gconstpointer second)
{
    const Neighbours *a = first, *b = second;
    return (a->good.entry->depth - a->bad.entry->depth) - (b->good.entry->depth - b->bad.entry->depth);
}

/* The nearest come first, so that a regression gets the narrowest range. A build has a next one if it has
 * finished late. */
static GArray *list_neighbours(const PerformanceBranch *branch, const TimelineEntry *entry)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Neighbours));
    for (int i = 0; i < result_summary_size(entry->record->result_summary); i++) {
        const char *key = result_summary_key(entry->record->result_summary, i);
        TimelineCell own = timeline_cell_at(branch, entry, key);
        if (!own.cell)
            continue;
        Neighbours before = {find_start(branch, entry, key), own},
                   after = {own, find_next(branch, entry, key)};
        if (before.good.cell)
            g_array_append_val(list, before);
        if (after.bad.cell)
            g_array_append_val(list, after);
    }
    g_array_sort(list, compare_distances);
    return list;
}

/* Whether a force-push has replaced the regression's first bad commit with one between the neighbours. */
static gboolean was_rewritten(const PerformanceBranch *branch, const Draft *draft, const Neighbours *cells)
{
    const Episode *episode = draft_episode(draft);
    return timeline_depth_of(branch->timeline, episode->first_bad) < 0 &&
           (!cells->good.entry->own || episode->first_build > cells->good.entry->record->build);
}

/* Whether the regression's commits may be among those between the neighbours. A regression of another branch
 * counts if it needs no second report: it is accepted, or open on the default branch. */
static gboolean explains(const PerformanceBranch *branch, const Draft *draft, const Neighbours *cells)
{
    const Regression *regression = draft->regression;
    const Episode *episode = draft_episode(draft);
    gboolean is_open = regression->state == REGRESSION_OPEN,
             accepted = regression->state == REGRESSION_ACCEPTED;
    if (!draft_is_of_branch(draft, branch))
        return !draft->merged_into &&
               (accepted || (is_open && g_strcmp0(regression->branch, branch->default_name) == 0)) &&
               commit_graph_descends(branch->graph, cells->bad.entry->record->commit, episode->first_bad) &&
               !commit_graph_descends(branch->graph, cells->good.entry->record->commit, episode->first_bad);
    int good = timeline_depth_of(branch->timeline, episode->last_good);
    int bad = timeline_depth_of(branch->timeline, episode->first_bad);
    if (bad < 0)
        return (is_open || accepted) && was_rewritten(branch, draft, cells);
    return bad < cells->good.entry->depth && (good < 0 || good > cells->bad.entry->depth);
}

static void take_range(Draft *draft, const PerformanceBranch *branch, const Neighbours *cells)
{
    draft_set_range(draft, branch->timeline, cells->good.entry->record->commit, cells->good.cell->id,
                    cells->bad.entry->record->commit, cells->bad.cell->id);
    if (cells->good.entry->depth == DEPTH_OF_MERGED_COMMIT) {
        const Episode *episode = draft_episode(draft);
        g_autoptr(GPtrArray) path = commit_graph_path(branch->graph, episode->last_good, episode->first_bad);
        draft->regression->suspects = MAX((int)path->len - 1, 1);
    }
}

/* Replaces any baseline for the same axes. */
static void set_baseline(Draft *draft, CellSource source, const Neighbours *cells)
{
    Baseline *baseline = baseline_find(draft->regression, source, cells->bad.cell->axes);
    if (!baseline)
        g_ptr_array_add(draft->regression->baselines, baseline = g_new(Baseline, 1));
    *baseline = (Baseline){.good_build = cells->good.cell->build,
                           .good_cell = cells->good.cell->id,
                           .bad_build = cells->bad.cell->build,
                           .bad_cell = cells->bad.cell->id};
    draft->changed = draft->baselines_changed = TRUE;
}

static void join(const PerformanceBranch *branch, Draft *draft, const Neighbours *cells)
{
    if (!draft_is_of_branch(draft, branch) || draft->regression->state == REGRESSION_ACCEPTED)
        return;
    if (was_rewritten(branch, draft, cells)) {
        take_range(draft, branch, cells);
        g_ptr_array_set_size(draft->regression->baselines, 0);
    }
    const Baseline *known = baseline_find(draft->regression, branch->source.cells, cells->bad.cell->axes);
    if (!known || known->closing_build)
        set_baseline(draft, branch->source.cells, cells);
}

void performance_open_family(Drafts *drafts, const Neighbours *cells, PerformanceCategory category,
                             const char *family)
{
    const PerformanceBranch *branch = drafts->branch;
    EACH (Draft, known, drafts->drafts)
        if (known->regression->performance_category == category &&
            g_hash_table_contains(known->families, family) && explains(branch, known, cells)) {
            join(branch, known, cells);
            return;
        }
    const BuildRecord *good = cells->good.entry->record, *bad = cells->bad.entry->record;
    Draft *draft = drafts_find(drafts, category, good->commit, bad->commit, NULL);
    if (!draft)
        take_range(draft = drafts_add(drafts, category, bad->build, family), branch, cells);
    /* Nobody has accepted this part of it. */
    if (draft->regression->state == REGRESSION_ACCEPTED)
        regression_withdraw_acceptance(draft->regression);
    g_hash_table_add(draft->families, g_strdup(family));
    set_baseline(draft, branch->source.cells, cells);
}

static void open_between(Drafts *drafts, const Neighbours *cells)
{
    g_autoptr(CellDifference) difference =
        cell_difference_new(drafts->branch->source.kernels, cells->good.cell, cells->bad.cell, NULL);
    for (PerformanceCategory category = 0; category < PERFORMANCE_SLOWER; category++) {
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < difference->pairs->len; i++) {
            MeasurementPair pair = g_array_index(difference->pairs, MeasurementPair, i);
            if (!pair.base || !pair.head ||
                performance_judge(category, pair.base, pair.head) != VERDICT_REGRESSED)
                continue;
            g_autofree char *family = measurement_family(pair.head);
            if (g_hash_table_add(seen, g_strdup(family)))
                performance_open_family(drafts, cells, category, family);
        }
    }
}

void performance_open(Drafts *drafts, const TimelineEntry *entry)
{
    g_autoptr(GArray) neighbours = list_neighbours(drafts->branch, entry);
    for (guint i = 0; i < neighbours->len; i++)
        open_between(drafts, &g_array_index(neighbours, Neighbours, i));
}
