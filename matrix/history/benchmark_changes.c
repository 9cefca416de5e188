#include "matrix/history/benchmark_changes.h"

#include "matrix/model/each.h"
#include "matrix/verdict/failing_axes.h"

#include <math.h>

#define NANOSECONDS_PER_SECOND 1e9

/* The cells in which one benchmark has one verdict. */
typedef struct {
    const BenchmarkResult *largest;
    const Cell *cell; /* of that result */
    GArray *points;   /* guint */
} Group;

static void group_free(Group *group)
{
    g_array_unref(group->points);
    g_free(group);
}

static gboolean is_listed(const BenchmarkResult *result, GHashTable *names)
{
    return names ? result->verdict == BENCHMARK_SLOWER && g_hash_table_contains(names, result->name)
                 : result->verdict <= BENCHMARK_FASTER;
}

static void add_result(GHashTable *groups, const BenchmarkResult *result, const Cell *cell, guint point)
{
    g_autofree char *key = g_strdup_printf("%d %s", result->verdict, result->name);
    Group *group = g_hash_table_lookup(groups, key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){result, cell, g_array_new(FALSE, FALSE, sizeof(guint))};
        g_hash_table_insert(groups, g_steal_pointer(&key), group);
    }
    if (fabs(result->change.estimate) > fabs(group->largest->change.estimate))
        *group = (Group){result, cell, group->points};
    g_array_append_val(group->points, point);
}

static Selector *locate(const MatrixPoints *points, const GArray *affected, char **summary)
{
    guint count = matrix_points_count(points);
    g_autofree PointLabel *labels = g_new(PointLabel, count + 1);
    for (guint point = 0; point < count; point++)
        labels[point] = POINT_PASSING;
    for (guint i = 0; i < affected->len; i++)
        labels[g_array_index(affected, guint, i)] = POINT_FAILING;
    return failing_axes_find(points, labels, summary);
}

static MatrixPoints *list_points(const GPtrArray *cells, const GPtrArray *others)
{
    MatrixPoints *points = matrix_points_new();
    matrix_points_set_only_compared(points);
    EACH (const Cell, cell, cells)
        matrix_points_add(points, cell->axes, NULL);
    if (others)
        EACH (const Cell, cell, others)
            matrix_points_add(points, cell->axes, NULL);
    return points;
}

Selector *benchmark_changes_locate(const GPtrArray *affected, const GPtrArray *unaffected, char **summary)
{
    g_autoptr(MatrixPoints) points = list_points(affected, unaffected);
    g_autoptr(GArray) first = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint point = 0; point < affected->len; point++)
        g_array_append_val(first, point);
    return locate(points, first, summary);
}

static gint64 to_nanoseconds(double seconds)
{
    return isnan(seconds) ? 0 : llround(seconds * NANOSECONDS_PER_SECOND);
}

static Change *make_change(const Group *group, const MatrixPoints *points)
{
    const BenchmarkResult *result = group->largest;
    Change *change = g_new(Change, 1);
    *change = (Change){.family = g_strdup(result->name),
                       .count = 1,
                       .metric = METRIC_TIME,
                       .example = g_strdup(result->name),
                       .base = to_nanoseconds(result->base),
                       .head = to_nanoseconds(result->head),
                       .regressed = result->verdict == BENCHMARK_SLOWER,
                       .benchmark = benchmark_result_copy(result),
                       .cell = group->cell->id};
    change->where = locate(points, group->points, &change->summary);
    return change;
}

static int compare_changes(gconstpointer first, gconstpointer second)
{
    return benchmark_result_compare((*(Change *const *)first)->benchmark,
                                    (*(Change *const *)second)->benchmark);
}

GPtrArray *benchmark_changes_list(BenchmarkSource source, const GPtrArray *cells, const GPtrArray *unaffected,
                                  GHashTable *names)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)group_free);
    for (guint point = 0; point < cells->len; point++) {
        const Cell *cell = cells->pdata[point];
        /* The summary has the most important results, which are often all that changed. */
        const BenchmarkRun *run = cell->outcome.benchmarks;
        if (run && run->results->len > 0 &&
            ((const BenchmarkResult *)run->results->pdata[run->results->len - 1])->verdict <=
                BENCHMARK_FASTER)
            run = source.run_of(source.context, cell);
        if (run)
            EACH (const BenchmarkResult, result, run->results)
                if (is_listed(result, names))
                    add_result(groups, result, cell, point);
    }
    g_autoptr(MatrixPoints) points = list_points(cells, unaffected);
    GPtrArray *changes = change_list_new();
    GHashTableIter each;
    gpointer group;
    for (g_hash_table_iter_init(&each, groups); g_hash_table_iter_next(&each, NULL, &group);)
        g_ptr_array_add(changes, make_change(group, points));
    g_ptr_array_sort(changes, compare_changes);
    return changes;
}

static int compare_ranks(gconstpointer first, gconstpointer second)
{
    const Change *a = *(Change *const *)first, *b = *(Change *const *)second;
    if (a->regressed != b->regressed)
        return a->regressed ? -1 : 1;
    return (b->metric == METRIC_TIME) - (a->metric == METRIC_TIME);
}

gboolean benchmark_changes_cover(const Cell *cell, const char *base_commit)
{
    const BenchmarkRun *run = cell->outcome.benchmarks;
    return run && benchmark_run_was_compared(run) &&
           (!base_commit || g_str_equal(run->base_commit, base_commit));
}

void benchmark_changes_merge(GPtrArray *changes, BenchmarkSource source, const GPtrArray *head,
                             const char *base_commit)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    EACH (Cell, cell, head)
        if (benchmark_changes_cover(cell, base_commit))
            g_ptr_array_add(cells, cell);
    g_ptr_array_extend_and_steal(changes, benchmark_changes_list(source, cells, NULL, NULL));
    /* The sort is stable. */
    g_ptr_array_sort(changes, compare_ranks);
}
