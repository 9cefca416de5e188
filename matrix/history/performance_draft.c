#include "matrix/history/performance_draft.h"

#include "matrix/history/change_collector.h"
#include "matrix/history/performance_rules.h"
#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/text.h"

#define SIGNATURE_LENGTH 16

static void draft_free(Draft *draft)
{
    g_hash_table_unref(draft->families);
    g_free(draft);
}

static Draft *add_draft(Drafts *drafts, Regression *regression, gboolean was_open)
{
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){regression, baseline_list_families(regression), .was_open = was_open};
    g_ptr_array_add(drafts->drafts, draft);
    return draft;
}

Drafts drafts_new(const PerformanceBranch *branch, GPtrArray *regressions)
{
    Drafts drafts = {branch, regressions, g_ptr_array_new_with_free_func((GDestroyNotify)draft_free)};
    EACH (Regression, regression, regressions)
        add_draft(&drafts, regression, regression->state == REGRESSION_OPEN);
    return drafts;
}

void drafts_clear(Drafts *drafts)
{
    g_ptr_array_unref(drafts->drafts);
}

/* The signature only has to differ from those of the branch's other regressions. */
static char *make_signature(const Drafts *drafts, gint64 opening_build, const char *family)
{
    gint64 newest = 0;
    EACH (const Regression, regression, drafts->regressions)
        newest = MAX(newest, regression->id);
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %u %s", opening_build,
                                            newest, drafts->regressions->len, family);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(hash, SIGNATURE_LENGTH);
}

Draft *drafts_add(Drafts *drafts, PerformanceCategory category, gint64 opening_build, const char *family)
{
    Regression *regression = g_new(Regression, 1);
    *regression = (Regression){
        .kind = REGRESSION_PERFORMANCE,
        .branch = g_strdup(drafts->branch->name),
        .signature = make_signature(drafts, opening_build, family),
        .performance_category = category,
        .hint = g_strdup(performance_hint(category)),
        .state = REGRESSION_OPEN,
        .episodes = episode_list_new(),
        .changes = change_list_new(),
        .baselines = g_ptr_array_new_with_free_func(g_free),
    };
    g_ptr_array_add(regression->episodes,
                    episode_copy(&(Episode){.first_build = opening_build, .last_build = opening_build}));
    g_ptr_array_add(drafts->regressions, regression);
    return add_draft(drafts, regression, FALSE);
}

gboolean draft_is_of_branch(const Draft *draft, const PerformanceBranch *branch)
{
    return !draft->merged_into && g_str_equal(draft->regression->branch, branch->name);
}

Draft *drafts_find(const Drafts *drafts, PerformanceCategory category, const char *last_good,
                   const char *first_bad, const Draft *but)
{
    EACH (Draft, draft, drafts->drafts)
        if (draft != but && draft_is_of_branch(draft, drafts->branch) &&
            draft->regression->performance_category == category &&
            g_str_equal(draft_episode(draft)->last_good, last_good) &&
            g_str_equal(draft_episode(draft)->first_bad, first_bad))
            return draft;
    return NULL;
}

Episode *draft_episode(const Draft *draft)
{
    return draft->regression->episodes->pdata[0];
}

int timeline_depth_of(const Timeline *timeline, const char *commit)
{
    guint depth;
    return g_ptr_array_find_with_equal_func(timeline->line, commit, g_str_equal, &depth) ? (int)depth : -1;
}

void draft_set_range(Draft *draft, const Timeline *timeline, const char *last_good, gint64 last_good_cell,
                     const char *first_bad, gint64 first_bad_cell)
{
    Episode *episode = draft_episode(draft);
    /* The arguments may be these very texts. */
    g_autofree G_GNUC_UNUSED char *old_good = episode->last_good, *old_bad = episode->first_bad;
    episode->last_good = g_strdup(last_good);
    episode->first_bad = g_strdup(first_bad);
    draft->regression->last_good_cell = last_good_cell;
    draft->regression->first_bad_cell = first_bad_cell;
    draft->regression->suspects =
        timeline_depth_of(timeline, last_good) - timeline_depth_of(timeline, first_bad);
    draft->changed = TRUE;
}

TimelineCell timeline_cell_at(const PerformanceBranch *branch, const TimelineEntry *entry, const char *key)
{
    int index = result_summary_find(entry->record->result_summary, key);
    if (index < 0 || !result_summary_has_verdict(entry->record->result_summary, index))
        return (TimelineCell){0};
    const GPtrArray *cells =
        branch->source.cells.cells_of(branch->source.cells.context, entry->record->build);
    const Cell *cell = (guint)index < cells->len ? cells->pdata[index] : NULL;
    return cell && cell_is_measured(cell) ? (TimelineCell){entry, cell} : (TimelineCell){0};
}

/* Some of a regression's baselines. */
typedef struct {
    ChangeCollector *collector;
    GHashTable *keys; /* of the cells that the collector has had */
    GArray *cells;    /* the gint64 ids of the bad cells */
} Collection;

static Collection collection_new(void)
{
    return (Collection){change_collector_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        g_array_new(FALSE, FALSE, sizeof(gint64))};
}

static void collection_clear(Collection *collection)
{
    change_collector_free(collection->collector);
    g_hash_table_unref(collection->keys);
    g_array_unref(collection->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collection, collection_clear)

static void collect_baseline(Collection *collection, const Draft *draft, const CellDifference *difference,
                             const Cell *bad)
{
    gboolean regressed = FALSE;
    g_hash_table_add(collection->keys, axes_key(bad->axes));
    change_collector_start_cell(collection->collector, bad);
    for (guint i = 0; i < difference->pairs->len; i++) {
        MeasurementPair pair = g_array_index(difference->pairs, MeasurementPair, i);
        g_autofree char *family = pair.head ? measurement_family(pair.head) : NULL;
        if (family && g_hash_table_contains(draft->families, family))
            regressed |= change_collector_add_regressed(collection->collector, pair,
                                                        draft->regression->performance_category);
    }
    if (regressed)
        g_array_append_val(collection->cells, bad->id);
}

static void collect_other_cells(Collection *collection, CellSource source, gint64 build)
{
    const GPtrArray *cells = source.cells_of(source.context, build);
    EACH (const Cell, cell, cells)
        if (cell_is_measured(cell) && g_hash_table_add(collection->keys, axes_key(cell->axes)))
            change_collector_start_cell(collection->collector, cell);
}

static void collect_unaffected(Collection *collection, const Draft *draft, CellSource source)
{
    collect_other_cells(collection, source, draft_episode(draft)->first_build);
    EACH (const Baseline, baseline, draft->regression->baselines)
        collect_other_cells(collection, source, baseline->bad_build);
}

char *draft_describe_changes(const GPtrArray *changes)
{
    const Change *first = changes->pdata[0];
    g_autofree char *name = change_subject(first), *subject = kernel_name_shorten(name),
                    *words = change_describe(first);
    gint64 others = -1;
    EACH (const Change, change, changes)
        others += change->metric == first->metric ? change->count : 0;
    if (others == 0)
        return g_strdup_printf("%s: %s", subject, words);
    return g_strdup_printf("%s: %s, and %" G_GINT64_FORMAT " more %s%s", subject, words, others,
                           first->benchmark ? "benchmark"
                           : first->source  ? "kernel"
                                            : "artifact",
                           text_plural(others));
}

void draft_describe(Draft *draft, FigureSource source)
{
    Regression *regression = draft->regression;
    g_auto(Collection) all = collection_new(), open = collection_new();
    EACH (const Baseline, baseline, regression->baselines) {
        const Cell *good = baseline_good_cell(baseline, source.cells);
        const Cell *bad = baseline_bad_cell(baseline, source.cells);
        if (!good || !bad)
            continue;
        g_autoptr(CellDifference) difference = cell_difference_new(source.kernels, good, bad, NULL);
        collect_baseline(&all, draft, difference, bad);
        if (!baseline->closing_build)
            collect_baseline(&open, draft, difference, bad);
    }
    /* The kernels of a closed regression may no longer be kept. */
    if (all.cells->len == 0)
        return;
    collect_unaffected(&all, draft, source.cells);
    collect_unaffected(&open, draft, source.cells);
    g_ptr_array_unref(regression->changes);
    regression->changes = change_collector_list(all.collector);
    g_free(regression->text);
    regression->text = draft_describe_changes(regression->changes);

    const Collection *present = open.cells->len > 0 ? &open : &all;
    g_clear_pointer(&regression->cells, g_array_unref);
    regression->cells = g_array_ref(present->cells);
    selector_free(regression->where);
    g_free(regression->summary);
    regression->where = change_collector_find_regressed(present->collector, &regression->summary);
}
