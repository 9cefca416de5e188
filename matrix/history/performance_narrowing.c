#include "matrix/history/performance_narrowing.h"

#include "matrix/model/each.h"

static Baseline *baseline_copy(const Baseline *baseline)
{
    return g_memdup2(baseline, sizeof *baseline);
}

/* Removes the baselines in which none of the draft's families regressed. */
static void prune_baselines(Draft *draft, FigureSource source)
{
    GPtrArray *baselines = draft->regression->baselines;
    for (guint i = baselines->len; i-- > 1;) {
        const Cell *bad = baseline_bad_cell(baselines->pdata[i], source.cells);
        if (bad && baseline_judge(baselines->pdata[i], source, draft->regression->performance_category,
                                  draft->families, bad, NULL) == BASELINE_UNAFFECTED)
            g_ptr_array_remove_index(baselines, i);
    }
}

static Draft *split_off(Drafts *drafts, const Draft *draft, TimelineCell last_good, const char *family)
{
    const Regression *whole = draft->regression;
    Draft *later = drafts_add(drafts, whole->performance_category, draft_episode(draft)->first_build, family);
    draft_set_range(later, drafts->branch->timeline, last_good.entry->record->commit, last_good.cell->id,
                    draft_episode(draft)->first_bad, whole->first_bad_cell);
    EACH (const Baseline, baseline, whole->baselines)
        g_ptr_array_add(later->regression->baselines, baseline_copy(baseline));
    later->baselines_changed = TRUE;
    return later;
}

/* Only an open regression is split: nobody needs to hear of a part of one that is over. */
static void split(Drafts *drafts, Draft *draft, TimelineCell at, GHashTable *by_family)
{
    if (draft->regression->state != REGRESSION_OPEN)
        return;
    Draft *later = NULL;
    GHashTableIter each;
    gpointer family, verdict;
    for (g_hash_table_iter_init(&each, by_family); g_hash_table_iter_next(&each, &family, &verdict);) {
        if (GPOINTER_TO_UINT(verdict) >= BASELINE_UNKNOWN)
            continue;
        later = later ?: split_off(drafts, draft, at, family);
        g_hash_table_add(later->families, g_strdup(family));
        g_hash_table_remove(draft->families, family);
    }
    if (later) {
        prune_baselines(later, drafts->branch->source);
        prune_baselines(draft, drafts->branch->source);
    }
}

/* Returns TRUE if the cell is bad. */
static gboolean narrow_at(Drafts *drafts, Draft *draft, TimelineCell at)
{
    const PerformanceBranch *branch = drafts->branch;
    const Regression *regression = draft->regression;
    const Episode *episode = draft_episode(draft);
    Baseline *first = regression->baselines->pdata[0];
    g_autoptr(GHashTable) by_family = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    BaselineVerdict verdict = baseline_judge(first, branch->source, regression->performance_category,
                                             draft->families, at.cell, by_family);
    if (verdict == BASELINE_UNKNOWN || verdict == BASELINE_UNAFFECTED)
        return FALSE;
    if (verdict != BASELINE_REGRESSED) {
        draft_set_range(draft, branch->timeline, at.entry->record->commit, at.cell->id, episode->first_bad,
                        regression->first_bad_cell);
        return FALSE;
    }
    split(drafts, draft, at, by_family);
    draft_set_range(draft, branch->timeline, episode->last_good, regression->last_good_cell,
                    at.entry->record->commit, at.cell->id);
    first->bad_build = at.cell->build;
    first->bad_cell = at.cell->id;
    draft->baselines_changed = TRUE;
    return TRUE;
}

static void narrow(Drafts *drafts, Draft *draft)
{
    const Timeline *timeline = drafts->branch->timeline;
    int good = timeline_depth_of(timeline, draft_episode(draft)->last_good);
    int bad = timeline_depth_of(timeline, draft_episode(draft)->first_bad);
    const Cell *cell = good < 0 || bad < 0 ? NULL
                                           : baseline_bad_cell(draft->regression->baselines->pdata[0],
                                                               drafts->branch->source.cells);
    g_autofree char *key = cell ? axes_key(cell->axes) : NULL;
    for (guint i = 0; key && i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        TimelineCell at = entry->depth < good && entry->depth > bad
                              ? timeline_cell_at(drafts->branch, entry, key)
                              : (TimelineCell){0};
        if (at.cell && narrow_at(drafts, draft, at))
            return;
        if (at.cell)
            good = bad + draft->regression->suspects;
    }
}

static void merge(Draft *into, Draft *draft, CellSource source)
{
    GHashTableIter families;
    gpointer family;
    for (g_hash_table_iter_init(&families, draft->families);
         g_hash_table_iter_next(&families, &family, NULL);)
        g_hash_table_add(into->families, g_strdup(family));
    EACH (const Baseline, baseline, draft->regression->baselines) {
        const Cell *bad = baseline_bad_cell(baseline, source);
        Baseline *same = bad ? baseline_find(into->regression, source, bad->axes) : NULL;
        if (!same)
            g_ptr_array_add(into->regression->baselines, baseline_copy(baseline));
        else if (same->closing_build)
            *same = *baseline;
    }
    if (into->regression->state == REGRESSION_ACCEPTED)
        regression_withdraw_acceptance(into->regression);
    into->changed = into->baselines_changed = TRUE;
    draft->merged_into = into->regression;
}

void performance_narrow(Drafts *drafts)
{
    /* A split adds to the list. */
    for (guint i = 0; i < drafts->drafts->len; i++) {
        Draft *draft = drafts->drafts->pdata[i];
        if (!draft_is_of_branch(draft, drafts->branch) || draft->regression->suspects <= 1)
            continue;
        narrow(drafts, draft);
        const Episode *episode = draft_episode(draft);
        Draft *twin = drafts_find(drafts, draft->regression->performance_category, episode->last_good,
                                  episode->first_bad, draft);
        if (twin && draft->changed && draft->regression->state == REGRESSION_OPEN)
            merge(twin, draft, drafts->branch->source.cells);
    }
}
