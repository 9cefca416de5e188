/* On each axis, the values of the failing points form a set, called the span. An axis excludes a passing
 * point if the point's value lies outside the span. `where` is the cheapest set of axes that excludes
 * every passing point. */
#include "matrix/verdict/failing_axes.h"

#include "matrix/model/each.h"
#include "matrix/verdict/axis_range_text.h"

#include <string.h>

/* Bounds the search in a matrix of many axes, where the number of answers grows exponentially. */
#define MAX_ANSWERS 64
#define MAX_CONFOUNDED_NAMED 2
#define MAX_ALTERNATIVES_NAMED 3

typedef guint64 AxisSet;
#define AXIS_BIT(number) ((AxisSet)1 << (number))

typedef struct {
    const char *name;
    GPtrArray *values;   /* by number; entry 0 is NULL, for a point that lacks the axis */
    GHashTable *numbers; /* value -> number */
    GArray *at;          /* guint: for each point, the number of its value */
} AxisColumn;

struct MatrixPoints {
    GPtrArray *columns;
    guint count;
    const char *last_choice; /* an axis, or NULL */
    gboolean only_compared;
};

typedef struct {
    const MatrixPoints *points;
    const PointLabel *labels;
    GPtrArray *spans;             /* for each axis, a flag for each value: does a failing point have it? */
    guint cost[FAILING_AXES_MAX]; /* how many values the span holds */
    AxisSet *outside;             /* for each point, the axes on which it lies outside the span */
    GArray *to_exclude;           /* the AxisSets of the passing points */
    GArray *answers;              /* AxisSets that exclude every passing point, and have no needless axis */
    AxisSet last_choice;
    guint tried;
} AxisSearch;

static void column_free(AxisColumn *column)
{
    g_ptr_array_unref(column->values);
    g_hash_table_unref(column->numbers);
    g_array_unref(column->at);
    g_free(column);
}

MatrixPoints *matrix_points_new(void)
{
    MatrixPoints *points = g_new0(MatrixPoints, 1);
    points->columns = g_ptr_array_new_with_free_func((GDestroyNotify)column_free);
    return points;
}

void matrix_points_free(MatrixPoints *points)
{
    g_ptr_array_unref(points->columns);
    g_free(points);
}

static void ensure_column(MatrixPoints *points, const char *name)
{
    EACH (const AxisColumn, column, points->columns)
        if (g_str_equal(column->name, name))
            return;
    if (points->columns->len == FAILING_AXES_MAX)
        return;
    AxisColumn *column = g_new(AxisColumn, 1);
    *column = (AxisColumn){name, g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
                           g_array_new(FALSE, TRUE, sizeof(guint))};
    g_ptr_array_add(column->values, NULL);
    g_array_set_size(column->at, points->count);
    g_ptr_array_add(points->columns, column);
}

guint matrix_points_add(MatrixPoints *points, const Axes *axes, const char *sm)
{
    EACH (const char, name, axes->names)
        ensure_column(points, name);
    EACH (AxisColumn, column, points->columns) {
        const char *value = sm && g_str_equal(column->name, AXIS_SM) ? sm : axes_get(axes, column->name);
        guint number = value ? GPOINTER_TO_UINT(g_hash_table_lookup(column->numbers, value)) : 0;
        if (value && !number) {
            number = column->values->len;
            g_ptr_array_add(column->values, (char *)value);
            g_hash_table_insert(column->numbers, (char *)value, GUINT_TO_POINTER(number));
        }
        g_array_append_val(column->at, number);
    }
    return points->count++;
}

void matrix_points_set_last_choice(MatrixPoints *points, const char *axis)
{
    points->last_choice = axis;
}

void matrix_points_set_only_compared(MatrixPoints *points)
{
    points->only_compared = TRUE;
}

guint matrix_points_count(const MatrixPoints *points)
{
    return points->count;
}

static void search_init(AxisSearch *search, const MatrixPoints *points, const PointLabel *labels)
{
    *search = (AxisSearch){.points = points,
                           .labels = labels,
                           .spans = g_ptr_array_new_with_free_func(g_free),
                           .outside = g_new0(AxisSet, points->count + 1),
                           .to_exclude = g_array_new(FALSE, FALSE, sizeof(AxisSet)),
                           .answers = g_array_new(FALSE, FALSE, sizeof(AxisSet))};
    for (guint axis = 0; axis < points->columns->len; axis++) {
        const AxisColumn *column = points->columns->pdata[axis];
        const guint *at = &g_array_index(column->at, guint, 0);
        guint8 *span = g_new0(guint8, column->values->len);
        g_ptr_array_add(search->spans, span);
        if (g_strcmp0(column->name, points->last_choice) == 0)
            search->last_choice = AXIS_BIT(axis);
        for (guint point = 0; point < points->count; point++)
            if (labels[point] == POINT_FAILING && !span[at[point]]) {
                span[at[point]] = TRUE;
                search->cost[axis]++;
            }
        /* A selector cannot name the lack of an axis. */
        for (guint point = 0; point < points->count && !span[0]; point++)
            search->outside[point] |= (AxisSet)!span[at[point]] << axis;
    }
    for (guint point = 0; point < points->count; point++)
        if (labels[point] == POINT_PASSING)
            g_array_append_val(search->to_exclude, search->outside[point]);
}

static void search_clear(AxisSearch *search)
{
    g_ptr_array_unref(search->spans);
    g_free(search->outside);
    g_array_unref(search->to_exclude);
    g_array_unref(search->answers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AxisSearch, search_clear)

/* Removes each axis that the other axes make needless, and stores the set as an answer. */
static void keep_answer(AxisSearch *search, AxisSet axes)
{
    for (;;) {
        AxisSet needed = 0;
        for (guint i = 0; i < search->to_exclude->len; i++) {
            AxisSet excluding = g_array_index(search->to_exclude, AxisSet, i) & axes;
            if (!(excluding & (excluding - 1)))
                needed |= excluding;
        }
        if (needed == axes)
            break;
        axes &= ~AXIS_BIT(63 - __builtin_clzll(axes & ~needed));
    }
    for (guint i = 0; i < search->answers->len; i++)
        if (g_array_index(search->answers, AxisSet, i) == axes)
            return;
    g_array_append_val(search->answers, axes);
}

/* Branches on the passing point that the fewest axes can exclude. */
static void extend(AxisSearch *search, AxisSet chosen, AxisSet allowed)
{
    AxisSet choice = 0;
    int fewest = FAILING_AXES_MAX + 1;
    for (guint i = 0; i < search->to_exclude->len && fewest > 1; i++) {
        AxisSet outside = g_array_index(search->to_exclude, AxisSet, i);
        if (!(outside & chosen) && __builtin_popcountll(outside & allowed) < fewest) {
            choice = outside & allowed;
            fewest = __builtin_popcountll(choice);
        }
    }
    if (fewest > FAILING_AXES_MAX)
        keep_answer(search, chosen);
    search->tried += !choice;
    while (choice && search->tried < MAX_ANSWERS) {
        AxisSet axis = choice & -choice;
        choice &= ~axis;
        allowed &= ~axis;
        extend(search, chosen | axis, allowed);
    }
}

static guint cost_of(const AxisSearch *search, AxisSet axes)
{
    guint cost = 0;
    for (; axes; axes &= axes - 1)
        cost += search->cost[__builtin_ctzll(axes)];
    return cost;
}

/* Fewest values first, then fewest axes, then without the last choice, then the axes that come first. */
static int compare_answers(gconstpointer first, gconstpointer second, gpointer search)
{
    AxisSet a = *(const AxisSet *)first, b = *(const AxisSet *)second;
    int order = (int)cost_of(search, a) - (int)cost_of(search, b);
    if (!order)
        order = __builtin_popcountll(a) - __builtin_popcountll(b);
    AxisSet last = ((const AxisSearch *)search)->last_choice;
    if (!order)
        order = ((a & last) != 0) - ((b & last) != 0);
    return order ? order : (a > b) - (a < b);
}

static GPtrArray *flagged_values(const AxisColumn *column, const guint8 *flags)
{
    GPtrArray *values = g_ptr_array_new();
    for (guint number = 1; number < column->values->len; number++)
        if (flags[number])
            g_ptr_array_add(values, column->values->pdata[number]);
    g_ptr_array_sort(values, axis_value_sort);
    return values;
}

/* Returns a flag for each value of the axis: does a point with this label have the value? The caller frees
 * the flags. */
static guint8 *flag_values(const AxisSearch *search, guint axis, PointLabel label, AxisSet outside)
{
    const AxisColumn *column = search->points->columns->pdata[axis];
    guint8 *flags = g_new0(guint8, column->values->len);
    for (guint point = 0; point < search->points->count; point++)
        if (search->labels[point] == label && (search->outside[point] & outside) == outside)
            flags[g_array_index(column->at, guint, point)] = TRUE;
    return flags;
}

static void describe(const AxisSearch *search, AxisSet axes, PointLabel against, GString *words)
{
    for (; axes; axes &= axes - 1) {
        guint axis = __builtin_ctzll(axes);
        const AxisColumn *column = search->points->columns->pdata[axis];
        g_autofree guint8 *flags = flag_values(search, axis, against, AXIS_BIT(axis));
        g_autoptr(GPtrArray) chosen = flagged_values(column, search->spans->pdata[axis]);
        g_autoptr(GPtrArray) others = flagged_values(column, flags);
        axis_range_text_append(words, column->name, chosen, others);
        if (axes & (axes - 1))
            g_string_append(words, " and ");
    }
}

static Selector *selector_of(const AxisSearch *search, AxisSet axes)
{
    Selector *selector = selector_new();
    for (; axes; axes &= axes - 1) {
        guint axis = __builtin_ctzll(axes);
        const AxisColumn *column = search->points->columns->pdata[axis];
        g_autoptr(GPtrArray) values = flagged_values(column, search->spans->pdata[axis]);
        EACH (const char, value, values)
            selector_add(selector, column->name, value);
    }
    return selector;
}

static void describe_answers(const AxisSearch *search, GString *words)
{
    for (guint i = 0; i < MIN(search->answers->len, 1 + MAX_CONFOUNDED_NAMED); i++) {
        g_string_append(words, i == 0 ? "" : i == 1 ? " (confounded with " : ", and with ");
        describe(search, g_array_index(search->answers, AxisSet, i), POINT_PASSING, words);
    }
    if (search->answers->len > 1)
        g_string_append(words, ": no cell tells them apart)");
}

/* Returns whether any point has the label. Sets `narrower` to the axes on which such a point lies outside the
 * span. */
static gboolean find_points(const AxisSearch *search, PointLabel label, AxisSet *narrower)
{
    gboolean found = FALSE;
    *narrower = 0;
    for (guint point = 0; point < search->points->count; point++)
        if (search->labels[point] == label) {
            found = TRUE;
            *narrower |= search->outside[point];
        }
    return found;
}

static void describe_all_failing(const AxisSearch *search, GString *words)
{
    AxisSet narrower;
    PointLabel against = POINT_NOT_REACHED;
    if (find_points(search, against, &narrower))
        g_string_append(words, "every cell that got this far");
    else if (find_points(search, against = POINT_NOT_BUILT, &narrower))
        g_string_append(words, "the cells that were built");
    else
        g_string_append(words, search->points->only_compared ? "the cells that were compared" : "every cell");
    if (narrower) {
        g_string_append(words, " (seen only with ");
        describe(search, narrower, against, words);
        g_string_append_c(words, ')');
    }
}

/* Describes a union, such as "cuda >= 12.9 or clang-14". No selector can express that, but the text is
 * still useful. Appends nothing if no such union fits. */
static void describe_union(const AxisSearch *search, GString *words)
{
    const MatrixPoints *points = search->points;
    g_autofree guint8 *covered = g_new0(guint8, points->count);
    guint named = 0;
    for (guint axis = 0; axis < points->columns->len; axis++) {
        const AxisColumn *column = points->columns->pdata[axis];
        g_autofree guint8 *passing = flag_values(search, axis, POINT_PASSING, 0);
        g_autofree guint8 *only_failing = g_new0(guint8, column->values->len);
        gboolean adds = FALSE;
        for (guint point = 0; point < points->count; point++) {
            guint value = g_array_index(column->at, guint, point);
            if (search->labels[point] == POINT_FAILING && value && !passing[value]) {
                adds |= !covered[point];
                covered[point] = only_failing[value] = TRUE;
            }
        }
        if (!adds)
            continue;
        g_autoptr(GPtrArray) chosen = flagged_values(column, only_failing);
        g_autoptr(GPtrArray) others = flagged_values(column, passing);
        g_string_append(words, named++ ? " or " : "");
        axis_range_text_append(words, column->name, chosen, others);
    }
    for (guint point = 0; point < points->count; point++)
        if (named > MAX_ALTERNATIVES_NAMED || (search->labels[point] == POINT_FAILING && !covered[point]))
            g_string_truncate(words, 0);
}

/* Describes failing points that all lack an axis that every passing point has. No selector can express that
 * either. */
static void describe_lack(const AxisSearch *search, GString *words)
{
    for (guint axis = 0; axis < search->points->columns->len && words->len == 0; axis++) {
        const AxisColumn *column = search->points->columns->pdata[axis];
        const guint8 *failing = search->spans->pdata[axis];
        g_autofree guint8 *passing = flag_values(search, axis, POINT_PASSING, 0);
        if (failing[0] && search->cost[axis] == 1 && !passing[0])
            g_string_append_printf(words, "every cell with no %s", column->name);
    }
}

Selector *failing_axes_find(const MatrixPoints *points, const PointLabel *labels, char **summary)
{
    g_auto(AxisSearch) search;
    search_init(&search, points, labels);
    extend(&search, 0, ~(AxisSet)0);
    g_array_sort_with_data(search.answers, compare_answers, &search);

    GString *words = g_string_new(NULL);
    if (search.to_exclude->len == 0)
        describe_all_failing(&search, words);
    else if (search.answers->len > 0)
        describe_answers(&search, words);
    else
        describe_union(&search, words);
    describe_lack(&search, words);
    if (words->len == 0)
        g_string_append(words, "no axis separates the failing cells from the passing ones");
    *summary = g_string_free(words, FALSE);
    return search.answers->len ? selector_of(&search, g_array_index(search.answers, AxisSet, 0)) : NULL;
}
