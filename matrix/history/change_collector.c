#include "matrix/history/change_collector.h"

#include "matrix/history/performance_rules.h"
#include "matrix/model/architecture.h"
#include "matrix/model/each.h"
#include "matrix/verdict/failing_axes.h"

/* A Change while its members are being gathered. */
typedef struct {
    Change change;      /* without `family`, `count` and `where` */
    GHashTable *names;  /* of the members that changed */
    GByteArray *points; /* a flag for each matrix point, up to the last one that changed */
} ChangeGroup;

typedef struct {
    ChangeGroup *groups[METRIC_COUNT];
} Family;

struct ChangeCollector {
    GHashTable *families; /* Family, by name */
    MatrixPoints *points;
    GPtrArray *architectures; /* the GStrv of each cell so far, which the points borrow from */
    guint first_point;        /* of the present cell */
};

static void group_free(ChangeGroup *group)
{
    g_free(group->change.example);
    g_free(group->change.source);
    g_hash_table_unref(group->names);
    g_byte_array_unref(group->points);
    g_free(group);
}

static void family_free(Family *family)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        g_clear_pointer(&family->groups[metric], group_free);
    g_free(family);
}

ChangeCollector *change_collector_new(void)
{
    ChangeCollector *collector = g_new(ChangeCollector, 1);
    *collector = (ChangeCollector){
        .families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)family_free),
        .points = matrix_points_new(),
        .architectures = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
    };
    matrix_points_set_only_compared(collector->points);
    return collector;
}

void change_collector_free(ChangeCollector *collector)
{
    g_hash_table_unref(collector->families);
    matrix_points_free(collector->points);
    g_ptr_array_unref(collector->architectures);
    g_free(collector);
}

void change_collector_start_cell(ChangeCollector *collector, const Cell *cell)
{
    GStrv architectures = axes_architectures(cell->axes);
    g_ptr_array_add(collector->architectures, architectures);
    collector->first_point = matrix_points_add(collector->points, cell->axes, architectures[0]);
    for (guint i = 1; i < g_strv_length(architectures); i++)
        matrix_points_add(collector->points, cell->axes, architectures[i]);
}

/* In a fat cell, a kernel marks only the point of its own architecture. */
static void mark_points(const ChangeCollector *collector, GByteArray *points, const char *sm)
{
    GStrv architectures = collector->architectures->pdata[collector->architectures->len - 1];
    guint first = collector->first_point, end = matrix_points_count(collector->points);
    for (guint i = 0; sm && architectures[i]; i++)
        if (architecture_is_for(sm, architectures[i])) {
            first = collector->first_point + i;
            end = first + 1;
            if (g_str_equal(sm, architectures[i]))
                break;
        }
    while (points->len < end)
        g_byte_array_append(points, &(guint8){FALSE}, 1);
    memset(points->data + first, TRUE, end - first);
}

/* Positive if the figure got worse. */
static gint64 loss_of(const Change *change)
{
    if (change->metric == METRIC_CODE_HASH)
        return 0;
    return change->metric == METRIC_OCCUPANCY ? change->base - change->head : change->head - change->base;
}

static Family *find_family(ChangeCollector *collector, const Measurement *member)
{
    g_autofree char *name = measurement_family(member);
    Family *family = g_hash_table_lookup(collector->families, name);
    if (!family)
        g_hash_table_insert(collector->families, g_steal_pointer(&name), family = g_new0(Family, 1));
    return family;
}

/* `change` has only the metric, the two figures and `regressed`. */
static void add_member(ChangeCollector *collector, const Measurement *member, Change change)
{
    ChangeGroup **slot = &find_family(collector, member)->groups[change.metric];
    if (*slot && (*slot)->change.regressed && !change.regressed)
        return;
    if (*slot && !(*slot)->change.regressed && change.regressed)
        g_clear_pointer(slot, group_free);
    if (!*slot) {
        *slot = g_new(ChangeGroup, 1);
        **slot = (ChangeGroup){.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               .points = g_byte_array_new()};
    }
    ChangeGroup *group = *slot;
    if (!group->change.example || ABS(loss_of(&change)) > ABS(loss_of(&group->change))) {
        g_free(group->change.example);
        g_free(group->change.source);
        group->change = change;
        group->change.example = g_strdup(member->name);
        group->change.source = g_strdup(member->source);
    }
    if (!g_hash_table_contains(group->names, member->name))
        g_hash_table_add(group->names, g_strdup(member->name));
    mark_points(collector, group->points, member->sm);
}

static gboolean find_change(MeasurementPair pair, Metric metric, Change *change)
{
    *change =
        (Change){.metric = metric, .base = pair.base->values[metric], .head = pair.head->values[metric]};
    return change->base != change->head && change->base != FIGURE_UNKNOWN && change->head != FIGURE_UNKNOWN;
}

gboolean change_collector_add_regressed(ChangeCollector *collector, MeasurementPair pair,
                                        PerformanceCategory category)
{
    if (!pair.base || !pair.head || performance_judge(category, pair.base, pair.head) != VERDICT_REGRESSED)
        return FALSE;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        Change change;
        if (performance_concerns(category, metric) && find_change(pair, metric, &change) &&
            loss_of(&change) > 0) {
            change.regressed = TRUE;
            add_member(collector, pair.head, change);
        }
    }
    return TRUE;
}

void change_collector_add(ChangeCollector *collector, MeasurementPair pair)
{
    if (!pair.base || !pair.head) {
        add_member(collector, pair.base ?: pair.head,
                   (Change){.metric = pair.base ? METRIC_REMOVED : METRIC_ADDED});
        return;
    }
    for (PerformanceCategory category = 0; category < PERFORMANCE_SLOWER; category++)
        change_collector_add_regressed(collector, pair, category);
    Change change;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (find_change(pair, metric, &change))
            add_member(collector, pair.head, change);
}

static void label_points(const ChangeGroup *group, PointLabel *labels)
{
    for (guint point = 0; point < group->points->len; point++)
        if (group->points->data[point])
            labels[point] = POINT_FAILING;
}

static PointLabel *labels_of_no_change(const ChangeCollector *collector)
{
    guint count = matrix_points_count(collector->points);
    PointLabel *labels = g_new(PointLabel, count + 1);
    for (guint point = 0; point < count; point++)
        labels[point] = POINT_PASSING;
    return labels;
}

static Change *make_change(const ChangeCollector *collector, const char *family, const ChangeGroup *group)
{
    Change *change = g_memdup2(&group->change, sizeof *change);
    change->family = g_strdup(family);
    change->example = g_strdup(change->example);
    change->source = g_strdup(change->source);
    change->count = g_hash_table_size(group->names);
    if (change->metric == METRIC_ADDED)
        change->head = change->count;
    if (change->metric == METRIC_REMOVED)
        change->base = change->count;
    g_autofree PointLabel *labels = labels_of_no_change(collector);
    label_points(group, labels);
    change->where = failing_axes_find(collector->points, labels, &change->summary);
    return change;
}

static gboolean goes_without_saying(const Family *family, Metric metric)
{
    if (metric != METRIC_CODE_SIZE && metric != METRIC_CODE_HASH)
        return FALSE;
    for (Metric other = 0; other < metric && other <= METRIC_CODE_SIZE; other++)
        if (family->groups[other])
            return TRUE;
    return FALSE;
}

static int compare_importance(gconstpointer first, gconstpointer second)
{
    const Change *a = *(Change *const *)first, *b = *(Change *const *)second;
    if (a->regressed != b->regressed)
        return a->regressed ? -1 : 1;
    if (a->metric != b->metric)
        return (int)a->metric - (int)b->metric;
    if ((loss_of(a) > 0) != (loss_of(b) > 0))
        return loss_of(a) > 0 ? -1 : 1;
    if (loss_of(a) != loss_of(b))
        return ABS(loss_of(a)) > ABS(loss_of(b)) ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->family, b->family);
}

GPtrArray *change_collector_list(const ChangeCollector *collector)
{
    GPtrArray *changes = change_list_new();
    GHashTableIter families;
    const char *name;
    const Family *family;
    g_hash_table_iter_init(&families, collector->families);
    while (g_hash_table_iter_next(&families, (gpointer *)&name, (gpointer *)&family))
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (family->groups[metric] && !goes_without_saying(family, metric))
                g_ptr_array_add(changes, make_change(collector, name, family->groups[metric]));
    g_ptr_array_sort(changes, compare_importance);
    return changes;
}

Selector *change_collector_find_regressed(const ChangeCollector *collector, char **summary)
{
    g_autofree PointLabel *labels = labels_of_no_change(collector);
    GHashTableIter families;
    const Family *family;
    g_hash_table_iter_init(&families, collector->families);
    while (g_hash_table_iter_next(&families, NULL, (gpointer *)&family))
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (family->groups[metric] && family->groups[metric]->change.regressed)
                label_points(family->groups[metric], labels);
    return failing_axes_find(collector->points, labels, summary);
}
