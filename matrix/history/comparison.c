#include "matrix/history/comparison.h"

#include "matrix/model/each.h"

const char *const DIFF_NAMES[] = {"new", "fixed", "still_failing", "uncompared", "unconfirmed", NULL};

typedef struct {
    const GPtrArray *cells;
    ResultSummary *summary;
    CauseIndex *causes;
    GHashTable *indexes; /* cell id -> index in `cells` */
} ComparedBuild;

static ComparedBuild side_of(const GPtrArray *cells, const GPtrArray *other)
{
    ComparedBuild side = {cells, result_summary_new(cells),
                          cause_index_new(cells, (OtherCells){.not_built = other}),
                          g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (guint i = 0; i < cells->len; i++)
        g_hash_table_insert(side.indexes, &((Cell *)cells->pdata[i])->id, GUINT_TO_POINTER(i));
    return side;
}

static void side_clear(ComparedBuild *side)
{
    result_summary_free(side->summary);
    cause_index_free(side->causes);
    g_hash_table_unref(side->indexes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparedBuild, side_clear)

static gboolean has_cause(const ComparedBuild *side, const char *signature)
{
    const GPtrArray *causes = cause_index_list(side->causes);
    EACH (const Cause, cause, causes)
        if (g_str_equal(cause->signature, signature))
            return TRUE;
    return FALSE;
}

static FailureKey failure_key_of(const Cause *cause, const Cell *cell)
{
    EACH (const Failure, failure, cell->outcome.failures)
        if (g_strcmp0(failure->signature, cause->signature) == 0)
            return (FailureKey){failure->signature, failure->step, failure->test};
    return (FailureKey){cause->signature, NULL, NULL};
}

static gboolean has_secondary(const ComparedBuild *side, const char *signature)
{
    for (int cell = 0; cell < result_summary_size(side->summary); cell++)
        if (result_summary_status(side->summary, cell, &(FailureKey){signature, NULL, NULL}) ==
            FAILURE_SECONDARY)
            return TRUE;
    return FALSE;
}

/* Splits the cells of a cause in one build into those that passed in the other build, and the rest. A new
 * test that fails counts as a new failure, but a failing test that was removed does not count as a fix. */
static void split_cells(const Cause *cause, const ComparedBuild *side, const ComparedBuild *other,
                        gboolean finding_fixes, GArray *passing, GArray *rest)
{
    for (guint i = 0; i < cause->cells->len; i++) {
        gint64 id = g_array_index(cause->cells, gint64, i);
        int at = GPOINTER_TO_INT(g_hash_table_lookup(side->indexes, &id));
        FailureKey failure_key = failure_key_of(cause, side->cells->pdata[at]);
        int there = result_summary_find(other->summary, result_summary_key(side->summary, at));
        FailureStatus status =
            finding_fixes
                ? failure_status_after_failure((SummarizedCell){other->summary, there}, &failure_key,
                                               (SummarizedCell){side->summary, at}, (SummarizedCell){0})
                : result_summary_status(other->summary, there, &failure_key);
        gboolean changed = result_summary_status(side->summary, at, &failure_key) == FAILURE_PRESENT &&
                           status == FAILURE_ABSENT;
        g_array_append_val(changed ? passing : rest, id);
    }
}

/* Adds a copy of the cause that has only these cells. */
static void add(GPtrArray *list, const ComparedBuild *side, const Cause *cause, const GArray *cells)
{
    if (cells->len > 0)
        g_ptr_array_add(list, cause_index_copy_part(side->causes, cause, cells));
}

static void add_causes_of_head(Comparison *comparison, const ComparedBuild *before,
                               const ComparedBuild *after)
{
    const GPtrArray *causes = cause_index_list(after->causes);
    EACH (const Cause, cause, causes) {
        g_autoptr(GArray) passing = g_array_new(FALSE, FALSE, sizeof(gint64));
        g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(gint64));
        split_cells(cause, after, before, FALSE, passing, rest);
        if (has_cause(before, cause->signature) || has_secondary(before, cause->signature)) {
            add(comparison->causes[DIFF_NEW], after, cause, passing);
            add(comparison->causes[DIFF_STILL_FAILING], after, cause, rest);
        } else {
            add(comparison->causes[passing->len ? DIFF_NEW : DIFF_UNCOMPARED], after, cause, cause->cells);
        }
    }
}

static void add_causes_of_base(Comparison *comparison, const ComparedBuild *before,
                               const ComparedBuild *after)
{
    const GPtrArray *causes = cause_index_list(before->causes);
    EACH (const Cause, cause, causes) {
        g_autoptr(GArray) passing = g_array_new(FALSE, FALSE, sizeof(gint64));
        g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(gint64));
        split_cells(cause, before, after, TRUE, passing, rest);
        add(comparison->causes[DIFF_FIXED], before, cause, passing);
        if (!has_cause(after, cause->signature))
            add(comparison->causes[DIFF_UNCONFIRMED], before, cause, rest);
    }
}

static gboolean skips_tests_of(const Cell *head, const Cell *base)
{
    EACH (const Step, step, head->outcome.steps) {
        const Step *before = outcome_find_step(&base->outcome, step->name);
        if (step->state == STEP_SKIPPED && before && before->state == STEP_PASSED &&
            (g_str_equal(step->name, STEP_TEST) || g_str_equal(step->name, STEP_GPU_TEST)))
            return TRUE;
    }
    return FALSE;
}

static void count_cells(Comparison *comparison, const ComparedBuild *before, const ComparedBuild *after)
{
    for (int at = 0; at < result_summary_size(after->summary); at++) {
        if (!result_summary_has_verdict(after->summary, at))
            continue;
        int there = result_summary_find(before->summary, result_summary_key(after->summary, at));
        gboolean in_both = there >= 0 && result_summary_has_verdict(before->summary, there);
        comparison->cells_compared += in_both;
        comparison->cells_without_base += !in_both;
        comparison->cells_less_tested +=
            in_both && skips_tests_of(after->cells->pdata[at], before->cells->pdata[there]);
    }
}

Comparison *comparison_new(const GPtrArray *base, const GPtrArray *head)
{
    Comparison *comparison = g_new0(Comparison, 1);
    for (int kind = 0; kind < DIFF_COUNT; kind++)
        comparison->causes[kind] = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free);
    g_auto(ComparedBuild) before = side_of(base, head), after = side_of(head, base);
    add_causes_of_head(comparison, &before, &after);
    add_causes_of_base(comparison, &before, &after);
    count_cells(comparison, &before, &after);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    for (int kind = 0; kind < DIFF_COUNT; kind++)
        g_ptr_array_unref(comparison->causes[kind]);
    g_free(comparison);
}

static gboolean has_verdict(const Cell *cell)
{
    return cell->outcome.state == CELL_PASSED || cell->outcome.state == CELL_FAILED;
}

GPtrArray *comparison_merge_cells(const GPtrArray *records, CellSource source)
{
    GPtrArray *merged = g_ptr_array_new();
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const BuildRecord, record, records) {
        const GPtrArray *cells = source.cells_of(source.context, record->build);
        EACH (Cell, cell, cells) {
            g_autofree char *key = axes_key(cell->axes);
            guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
            if (!position) {
                g_ptr_array_add(merged, cell);
                g_hash_table_insert(positions, g_steal_pointer(&key), GUINT_TO_POINTER(merged->len));
            } else if (!has_verdict(merged->pdata[position - 1]) && has_verdict(cell)) {
                merged->pdata[position - 1] = cell;
            }
        }
    }
    return merged;
}

/* One more differing axis outweighs any number of steps along an axis. */
static gint64 distance_between(const Axes *a, const Axes *b, const Selector *values)
{
    gint64 distance = 0;
    EACH (const Axis, axis, values->axes) {
        const char *from = axes_get(a, axis->name), *to = axes_get(b, axis->name);
        if (!from || !to || g_str_equal(from, to))
            continue;
        distance += G_MAXINT;
        EACH (const char, value, axis->values)
            distance += (axis_value_compare(value, from) < 0) != (axis_value_compare(value, to) < 0);
    }
    return distance;
}

const Cell *comparison_find_neighbour(const GPtrArray *cells, const Cell *failed)
{
    if (failed->outcome.state != CELL_FAILED || failed->outcome.failures->len == 0)
        return NULL;
    const Failure *first = failed->outcome.failures->pdata[0];
    g_autoptr(ResultSummary) summary = result_summary_new(cells);
    g_autoptr(Selector) values = selector_new();
    EACH (const Cell, cell, cells)
        for (guint i = 0; i < cell->axes->names->len; i++)
            selector_add(values, cell->axes->names->pdata[i], cell->axes->values->pdata[i]);

    const Cell *nearest = NULL;
    gint64 least = G_MAXINT64;
    for (int at = 0; at < result_summary_size(summary); at++) {
        const Cell *cell = cells->pdata[at];
        gint64 distance = distance_between(failed->axes, cell->axes, values);
        if (distance < least &&
            result_summary_status(summary, at, &(FailureKey){first->signature, first->step, first->test}) ==
                FAILURE_ABSENT) {
            least = distance;
            nearest = cell;
        }
    }
    return nearest;
}

const Cell *comparison_find_earlier(const Timeline *timeline, CellSource source, const Cell *failed)
{
    const Failure *first = failed->outcome.failures->pdata[0];
    FailureKey failure_key = {first->signature, first->step, first->test};
    g_autofree char *key = axes_key(failed->axes);
    for (guint i = timeline->entries->len; i-- > 0;) {
        const BuildRecord *record = g_array_index(timeline->entries, TimelineEntry, i).record;
        int at = result_summary_find(record->result_summary, key);
        if (result_summary_status(record->result_summary, at, &failure_key) != FAILURE_ABSENT)
            continue;
        const GPtrArray *cells = source.cells_of(source.context, record->build);
        return (guint)at < cells->len ? cells->pdata[at] : NULL;
    }
    return NULL;
}
