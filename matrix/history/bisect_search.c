#include "matrix/history/bisect_search.h"

#include "matrix/model/each.h"

/* Returns the middle of the longest run of untried candidates strictly between `low` and `high`, or -1.
 * Commits that cannot be built come in runs, so the neighbour of a skipped commit is the worst choice. */
static int middle_between(const BisectMark *marks, int low, int high)
{
    int middle = -1, longest = 0;
    for (int at = low + 1, length = 0; at < high; at++) {
        length = marks[at] == BISECT_MARK_UNTRIED ? length + 1 : 0;
        if (length > longest) {
            longest = length;
            middle = at - length / 2;
        }
    }
    return middle;
}

BisectStep bisect_step(const BisectMark *marks, int count)
{
    BisectStep step = {BISECT_RUNNING, -1, -1, -1};
    int tried = 0;
    for (int at = 0; at < count; at++) {
        tried += marks[at] != BISECT_MARK_UNTRIED;
        if (step.first_bad < 0 && marks[at] == BISECT_MARK_GOOD)
            step.last_good = at;
        if (step.first_bad < 0 && marks[at] == BISECT_MARK_BAD)
            step.first_bad = at;
    }
    int low = MAX(step.last_good, 0), high = step.first_bad < 0 ? count - 1 : step.first_bad;
    int next = middle_between(marks, low, high);
    if (next < 0)
        next = marks[low] == BISECT_MARK_UNTRIED ? low : marks[high] == BISECT_MARK_UNTRIED ? high : -1;

    if (step.first_bad == 0)
        step.state = BISECT_FAILS_THROUGHOUT;
    else if (next >= 0 && tried < BISECT_MAX_BUILDS)
        step.next = next;
    else
        step.state = step.first_bad == step.last_good + 1 ? BISECT_FOUND : BISECT_INCONCLUSIVE;
    return step;
}

static gboolean is_comparable(const char *axis, const char *value, const char *own)
{
    if (!value || g_str_equal(value, own))
        return FALSE;
    /* A cell with no toolkit is not an older or a newer form of a cell with one. */
    if (g_str_equal(axis, AXIS_CUDA))
        return !g_str_equal(value, CUDA_NONE) && !g_str_equal(own, CUDA_NONE);
    if (g_str_equal(axis, AXIS_COMPILER))
        return strncmp(value, own, strcspn(own, "-") + 1) == 0;
    return !g_str_equal(axis, AXIS_SM) || !strchr(value, '+');
}

static void add_once(GPtrArray *candidates, const char *value)
{
    if (!g_ptr_array_find_with_equal_func(candidates, value, g_str_equal, NULL))
        g_ptr_array_add(candidates, (char *)value);
}

static int compare_towards(gconstpointer a, gconstpointer b, gpointer from_newer)
{
    int order = axis_value_compare(*(char *const *)a, *(char *const *)b);
    return *(gboolean *)from_newer ? -order : order;
}

GPtrArray *bisect_axis_candidates(const GPtrArray *cells, const Cell *failed, const char *axis,
                                  const GPtrArray *values, gboolean matrix_too)
{
    const char *own = axes_get(failed->axes, axis);
    GPtrArray *sides[] = {g_ptr_array_new(), g_ptr_array_new()}; /* older, newer */
    gboolean passes[] = {FALSE, FALSE};
    EACH (const char, value, values)
        if (is_comparable(axis, value, own))
            add_once(sides[axis_value_compare(value, own) > 0], value);
    EACH (const Cell, cell, cells) {
        const char *value = axes_get(cell->axes, axis);
        if (!is_comparable(axis, value, own))
            continue;
        int side = axis_value_compare(value, own) > 0;
        passes[side] |= cell->outcome.state == CELL_PASSED;
        if (matrix_too)
            add_once(sides[side], value);
    }
    gboolean newer = sides[0]->len == 0 || (sides[1]->len > 0 && passes[1] && !passes[0]);
    g_ptr_array_unref(sides[!newer]);
    g_ptr_array_sort_with_data(sides[newer], compare_towards, &newer);
    g_ptr_array_add(sides[newer], (char *)own);
    return sides[newer];
}
