#include "matrix/history/performance_baseline.h"

#include "matrix/history/cell_difference.h"
#include "matrix/history/performance_rules.h"
#include "matrix/history/slowdown_rules.h"
#include "matrix/model/each.h"

static const Cell *find_cell(CellSource source, gint64 build, gint64 id)
{
    const GPtrArray *cells = source.cells_of(source.context, build);
    EACH (const Cell, cell, cells)
        if (cell->id == id)
            return cell;
    return NULL;
}

const Cell *baseline_good_cell(const Baseline *baseline, CellSource source)
{
    return find_cell(source, baseline->good_build, baseline->good_cell);
}

const Cell *baseline_bad_cell(const Baseline *baseline, CellSource source)
{
    return find_cell(source, baseline->bad_build, baseline->bad_cell);
}

Baseline *baseline_find(const Regression *regression, CellSource source, const Axes *axes)
{
    g_autofree char *wanted = axes_key(axes);
    EACH (Baseline, baseline, regression->baselines) {
        const Cell *bad = baseline_bad_cell(baseline, source);
        g_autofree char *key = bad ? axes_key(bad->axes) : NULL;
        if (g_strcmp0(key, wanted) == 0)
            return baseline;
    }
    return NULL;
}

GHashTable *baseline_list_families(const Regression *regression)
{
    GHashTable *families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Change, change, regression->changes)
        if (change->regressed)
            g_hash_table_add(families, g_strdup(change->family));
    return families;
}

static char *identify(const Measurement *measurement)
{
    return g_strjoin("\n", measurement->name, measurement->source, measurement->sm, NULL);
}

static void raise_verdict(GHashTable *by_family, const char *family, BaselineVerdict verdict)
{
    if (GPOINTER_TO_UINT(g_hash_table_lookup(by_family, family)) < verdict)
        g_hash_table_insert(by_family, g_strdup(family), GUINT_TO_POINTER(verdict));
}

/* Maps each member of the families that regressed to its family. */
static GHashTable *find_regressed(const CellDifference *difference, PerformanceCategory category,
                                  GHashTable *families)
{
    GHashTable *regressed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < difference->pairs->len; i++) {
        MeasurementPair pair = g_array_index(difference->pairs, MeasurementPair, i);
        if (!pair.base || !pair.head ||
            performance_judge(category, pair.base, pair.head) != VERDICT_REGRESSED)
            continue;
        g_autofree char *family = measurement_family(pair.head);
        if (g_hash_table_contains(families, family))
            g_hash_table_insert(regressed, identify(pair.base), g_steal_pointer(&family));
    }
    return regressed;
}

static BaselineVerdict judge_pair(MeasurementPair pair, PerformanceCategory category, const Cell *cell)
{
    static const BaselineVerdict VERDICTS[] = {[VERDICT_RETURNED] = BASELINE_RETURNED,
                                               [VERDICT_UNKNOWN] = BASELINE_UNKNOWN,
                                               [VERDICT_WORSE] = BASELINE_WORSE,
                                               [VERDICT_REGRESSED] = BASELINE_REGRESSED};
    if (pair.head)
        return VERDICTS[performance_judge(category, pair.base, pair.head)];
    return !pair.base->sm || cell_lists_all_kernels(cell) ? BASELINE_GONE : BASELINE_UNKNOWN;
}

static void judge_members(GHashTable *regressed, const CellDifference *now, PerformanceCategory category,
                          const Cell *cell, GHashTable *by_family)
{
    g_autoptr(GHashTable) judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < now->pairs->len; i++) {
        MeasurementPair pair = g_array_index(now->pairs, MeasurementPair, i);
        g_autofree char *member = pair.base ? identify(pair.base) : NULL;
        const char *family = member ? g_hash_table_lookup(regressed, member) : NULL;
        if (!family)
            continue;
        raise_verdict(by_family, family, judge_pair(pair, category, cell));
        g_hash_table_add(judged, g_steal_pointer(&member));
    }
    /* The others are exactly as they were in the good cell. */
    GHashTableIter members;
    gpointer member, family;
    for (g_hash_table_iter_init(&members, regressed); g_hash_table_iter_next(&members, &member, &family);)
        if (!g_hash_table_contains(judged, member))
            raise_verdict(by_family, family, BASELINE_RETURNED);
}

/* A baseline may be old, and then differs in most kernels. Those of one family can be read alone. */
static const char *only_member(GHashTable *set)
{
    g_autofree gpointer *members = g_hash_table_get_keys_as_array(set, NULL);
    return g_hash_table_size(set) == 1 ? members[0] : NULL;
}

/* Returns FALSE if the kernels are no longer kept. */
static gboolean judge_figures(const Cell *good, const Cell *bad, KernelSource source,
                              PerformanceCategory category, GHashTable *families, const Cell *cell,
                              GHashTable *by_family)
{
    g_autoptr(CellDifference) then = cell_difference_new(source, good, bad, only_member(families));
    g_autoptr(CellDifference) now = cell_difference_new(source, good, cell, only_member(families));
    if (category != PERFORMANCE_SIZE && !(then->kernels_known && now->kernels_known))
        return FALSE;
    g_autoptr(GHashTable) regressed = find_regressed(then, category, families);
    judge_members(regressed, now, category, cell, by_family);
    return TRUE;
}

BaselineVerdict baseline_judge(const Baseline *baseline, FigureSource source, const Regression *regression,
                               GHashTable *families, const Cell *cell, GHashTable *by_family)
{
    const Cell *good = baseline_good_cell(baseline, source.cells);
    const Cell *bad = baseline_bad_cell(baseline, source.cells);
    if (!good || !bad)
        return BASELINE_UNKNOWN;
    g_autoptr(GHashTable) verdicts = by_family ? g_hash_table_ref(by_family)
                                               : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (regression_is_slowdown(regression))
        slowdown_judge_cell(regression, source.benchmarks, families, bad, cell, verdicts);
    else if (!judge_figures(good, bad, source.kernels, regression->performance_category, families, cell,
                            verdicts))
        return BASELINE_UNKNOWN;
    BaselineVerdict greatest = BASELINE_UNAFFECTED;
    GHashTableIter each;
    gpointer verdict;
    for (g_hash_table_iter_init(&each, verdicts); g_hash_table_iter_next(&each, NULL, &verdict);)
        greatest = MAX(greatest, GPOINTER_TO_UINT(verdict));
    return greatest;
}

BaselineVerdict baseline_judge_suspect(const Baseline *baseline, FigureSource source,
                                       const Regression *regression, GHashTable *families, const Cell *cell,
                                       GHashTable *by_family)
{
    BaselineVerdict overall = baseline_judge(baseline, source, regression, families, cell, by_family);
    GHashTableIter each;
    gpointer verdict;
    for (g_hash_table_iter_init(&each, by_family); g_hash_table_iter_next(&each, NULL, &verdict);)
        if (regression_is_slowdown(regression) && GPOINTER_TO_UINT(verdict) == BASELINE_GONE) {
            g_hash_table_iter_replace(&each, GUINT_TO_POINTER(BASELINE_UNKNOWN));
            overall = MAX(overall, BASELINE_UNKNOWN);
        }
    return overall;
}

/* Adds to the set `shown` the families of which the cell tells whether they have regressed. */
static BaselineVerdict note_shown(const Regression *regression, const Baseline *baseline, FigureSource source,
                                  GHashTable *families, const Cell *cell, GHashTable *shown)
{
    g_autoptr(GHashTable) by_family = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    BaselineVerdict overall = baseline_judge_suspect(baseline, source, regression, families, cell, by_family);
    GHashTableIter each;
    gpointer family, verdict;
    for (g_hash_table_iter_init(&each, by_family);
         overall != BASELINE_UNKNOWN && g_hash_table_iter_next(&each, &family, &verdict);)
        if (GPOINTER_TO_UINT(verdict) != BASELINE_UNKNOWN)
            g_hash_table_add(shown, g_strdup(family));
    return overall;
}

GPtrArray *baseline_choose_probe_cells(const Regression *regression, FigureSource source)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GHashTable) families = baseline_list_families(regression);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Baseline, baseline, regression->baselines) {
        const Cell *bad = baseline_bad_cell(baseline, source.cells);
        guint before = g_hash_table_size(shown);
        if (!bad || before == g_hash_table_size(families))
            continue;
        note_shown(regression, baseline, source, families, bad, shown);
        if (chosen->len == 0 || g_hash_table_size(shown) > before)
            g_ptr_array_add(chosen, bad->axes);
    }
    return chosen;
}

BisectMark baseline_mark_commit(const Regression *regression, FigureSource source, const GPtrArray *cells)
{
    g_autoptr(GHashTable) families = baseline_list_families(regression);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean regressed = FALSE;
    EACH (const Cell, cell, cells) {
        const Baseline *baseline = baseline_find(regression, source.cells, cell->axes);
        if (baseline && cell_is_measured(cell))
            regressed |=
                note_shown(regression, baseline, source, families, cell, shown) == BASELINE_REGRESSED;
    }
    if (g_hash_table_size(shown) < g_hash_table_size(families))
        return BISECT_MARK_SKIPPED;
    return regressed ? BISECT_MARK_BAD : BISECT_MARK_GOOD;
}

BisectMark baseline_mark_probe(const Regression *regression, FigureSource source, const Axes *axes,
                               const GPtrArray *cells)
{
    const Baseline *baseline = baseline_find(regression, source.cells, axes);
    if (!baseline || cells->len == 0 || !cell_is_measured(cells->pdata[0]))
        return BISECT_MARK_SKIPPED;
    g_autoptr(GHashTable) families = baseline_list_families(regression);
    g_autoptr(GHashTable) by_family = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    BaselineVerdict verdict =
        baseline_judge_suspect(baseline, source, regression, families, cells->pdata[0], by_family);
    if (verdict == BASELINE_UNKNOWN || verdict == BASELINE_UNAFFECTED)
        return BISECT_MARK_SKIPPED;
    return verdict == BASELINE_REGRESSED ? BISECT_MARK_BAD : BISECT_MARK_GOOD;
}
