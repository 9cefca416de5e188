#include "matrix/history/performance_narrowing.h"

#include "matrix/model/each.h"

static Baseline *baseline_copy(const Baseline *baseline)
{
    return g_memdup2(baseline, sizeof *baseline);
}

/* What one build inside a regression's range shows. */
typedef struct {
    const TimelineEntry *entry;
    GPtrArray *cells;    /* for each baseline, the build's cell; NULL if that shows nothing */
    GHashTable *bad;     /* the families that have regressed in some cell */
    GHashTable *not_yet; /* those that have not, in some cell where they do later */
} Findings;

static void findings_clear(Findings *findings)
{
    g_ptr_array_unref(findings->cells);
    g_hash_table_unref(findings->bad);
    g_hash_table_unref(findings->not_yet);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

static GHashTable *table_by_family_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static Findings examine(const PerformanceBranch *branch, const Draft *draft, const TimelineEntry *entry)
{
    Findings findings = {entry, g_ptr_array_new(), table_by_family_new(), table_by_family_new()};
    EACH (const Baseline, baseline, draft->regression->baselines) {
        const Cell *bad = baseline_bad_cell(baseline, branch->source.cells);
        g_autofree char *key = bad ? axes_key(bad->axes) : NULL;
        const Cell *cell = key ? timeline_cell_at(branch, entry, key).cell : NULL;
        g_autoptr(GHashTable) by_family = table_by_family_new();
        BaselineVerdict overall = cell ? baseline_judge_suspect(baseline, branch->source, draft->regression,
                                                                draft->families, cell, by_family)
                                       : BASELINE_UNKNOWN;
        gboolean decides = overall != BASELINE_UNKNOWN && overall != BASELINE_UNAFFECTED;
        g_ptr_array_add(findings.cells, decides ? (Cell *)cell : NULL);
        GHashTableIter each;
        gpointer family, verdict;
        for (g_hash_table_iter_init(&each, by_family);
             decides && g_hash_table_iter_next(&each, &family, &verdict);)
            if (GPOINTER_TO_UINT(verdict) != BASELINE_UNKNOWN)
                g_hash_table_add(GPOINTER_TO_UINT(verdict) == BASELINE_REGRESSED ? findings.bad
                                                                                 : findings.not_yet,
                                 g_strdup(family));
    }
    return findings;
}

static gboolean shows_each_family(const Findings *findings, const Draft *draft)
{
    GHashTableIter each;
    gpointer family;
    for (g_hash_table_iter_init(&each, draft->families); g_hash_table_iter_next(&each, &family, NULL);)
        if (!g_hash_table_contains(findings->bad, family) &&
            !g_hash_table_contains(findings->not_yet, family))
            return FALSE;
    return TRUE;
}

/* Removes the baselines in which none of the draft's families regressed, and puts first one that has a cell
 * of the build. Returns that baseline, or NULL. */
static const Baseline *prune_baselines(Draft *draft, FigureSource source, gint64 build)
{
    GPtrArray *baselines = draft->regression->baselines;
    for (guint i = baselines->len; i-- > 0;) {
        const Cell *bad = baseline_bad_cell(baselines->pdata[i], source.cells);
        if (bad && baseline_judge(baselines->pdata[i], source, draft->regression, draft->families, bad,
                                  NULL) == BASELINE_UNAFFECTED)
            g_ptr_array_remove_index(baselines, i);
    }
    for (guint i = 0; i < baselines->len; i++) {
        Baseline *baseline = baselines->pdata[i];
        if (baseline->good_build == build || baseline->bad_build == build) {
            g_ptr_array_insert(baselines, 0, g_ptr_array_steal_index(baselines, i));
            return baseline;
        }
    }
    return NULL;
}

/* Gives what regressed only after the build a regression of its own. */
static void split_off(Drafts *drafts, const Draft *draft, const Findings *findings)
{
    const BuildRecord *record = findings->entry->record;
    g_autofree gpointer *families = g_hash_table_get_keys_as_array(findings->not_yet, NULL);
    Draft *later = drafts_add(drafts, draft->regression->performance_category,
                              draft_episode(draft)->first_build, families[0]);
    for (gpointer *family = families; *family; family++)
        g_hash_table_add(later->families, g_strdup(*family));
    for (guint i = 0; i < findings->cells->len; i++) {
        const Cell *cell = findings->cells->pdata[i];
        Baseline *baseline = baseline_copy(draft->regression->baselines->pdata[i]);
        if (cell)
            *baseline = (Baseline){cell->build, cell->id, baseline->bad_build, baseline->bad_cell, 0, FALSE};
        g_ptr_array_add(later->regression->baselines, baseline);
    }
    const Baseline *first = prune_baselines(later, drafts->branch->source, record->build);
    /* Figures that have grown a little on each side of the build are no regression of the later side. */
    if (!first) {
        g_ptr_array_remove(drafts->regressions, later->regression);
        g_ptr_array_remove(drafts->drafts, later);
        return;
    }
    draft_set_range(later, drafts->branch->timeline, record->commit, first->good_cell,
                    draft_episode(draft)->first_bad, first->bad_cell);
    later->baselines_changed = TRUE;
}

static void end_range_at(Drafts *drafts, Draft *draft, const Findings *findings)
{
    Regression *regression = draft->regression;
    /* Nobody needs to hear of a part of a regression that was accepted. */
    if (g_hash_table_size(findings->not_yet) > 0 && regression->state != REGRESSION_ACCEPTED)
        split_off(drafts, draft, findings);
    GHashTableIter each;
    gpointer family;
    for (g_hash_table_iter_init(&each, findings->not_yet); g_hash_table_iter_next(&each, &family, NULL);)
        if (!g_hash_table_contains(findings->bad, family))
            g_hash_table_remove(draft->families, family);
    gint64 good_cell_before = ((const Baseline *)regression->baselines->pdata[0])->good_cell;
    for (guint i = 0; i < findings->cells->len; i++) {
        const Cell *cell = findings->cells->pdata[i];
        Baseline *baseline = regression->baselines->pdata[i];
        if (cell) {
            baseline->bad_build = cell->build;
            baseline->bad_cell = cell->id;
        }
    }
    const BuildRecord *record = findings->entry->record;
    const Baseline *first = prune_baselines(draft, drafts->branch->source, record->build);
    draft_set_range(draft, drafts->branch->timeline, draft_episode(draft)->last_good,
                    first->good_cell == good_cell_before ? regression->last_good_cell : first->good_cell,
                    record->commit, first->bad_cell);
    draft->baselines_changed = TRUE;
}

static void narrow(Drafts *drafts, Draft *draft)
{
    const Timeline *timeline = drafts->branch->timeline;
    int good = timeline_depth_of(timeline, draft_episode(draft)->last_good);
    int bad = timeline_depth_of(timeline, draft_episode(draft)->first_bad);
    for (guint i = 0; bad >= 0 && i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->depth >= good || entry->depth <= bad)
            continue;
        g_auto(Findings) findings = examine(drafts->branch, draft, entry);
        /* A family that regressed only in cells which this build lacks may have done so on either side. */
        if (!shows_each_family(&findings, draft))
            continue;
        if (g_hash_table_size(findings.bad) > 0) {
            end_range_at(drafts, draft, &findings);
            return;
        }
        const Cell *cell = findings.cells->pdata[0];
        if (cell) {
            draft_set_range(draft, timeline, entry->record->commit, cell->id, draft_episode(draft)->first_bad,
                            draft->regression->first_bad_cell);
            good = entry->depth;
        }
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
