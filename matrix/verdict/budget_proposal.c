#include "matrix/verdict/budget_proposal.h"

#include "matrix/model/each.h"

/* These three keep the entries short enough to read, and well inside the limits of a recipe. */
#define MAX_INSTANCES_NAMED 4
#define MAX_PATTERN_BYTES 200
#define MAX_EXCEPTIONS (BUDGET_MAX_ENTRIES / 2)

/* The pattern for a name's first `length` bytes, or for fewer if it would be too long. */
static char *pattern_for_start(const char *name, gsize length)
{
    const char *end;
    g_utf8_validate(name, (gssize)MIN(length, MAX_PATTERN_BYTES), &end);
    return g_strdup_printf("%.*s%s", (int)(end - name), name, *end ? "*" : "");
}

/* `gemm<*` for each instance of a template. */
static char *pattern_for_template(const char *name)
{
    const char *arguments = strchr(name, '<');
    return pattern_for_start(name, arguments ? (gsize)(arguments + 1 - name) : strlen(name));
}

static Budget *allow_spills(const char *pattern, gint64 bytes)
{
    Budget *budget = budget_new();
    budget->kernels = g_strdup(pattern);
    budget->limits[FIGURE_SPILLS] = bytes;
    return budget;
}

/* Maps the pattern of each template to how many of its instances spill. */
static GHashTable *count_instances(const GPtrArray *spilling)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Kernel, kernel, spilling) {
        if (!g_hash_table_add(names, kernel->name))
            continue;
        char *pattern = pattern_for_template(kernel->name);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, pattern));
        g_hash_table_insert(counts, pattern, GUINT_TO_POINTER(count + 1));
    }
    return counts;
}

static void add_exceptions(GPtrArray *budgets, const GPtrArray *spilling)
{
    g_autoptr(GHashTable) instances = count_instances(spilling);
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Kernel, kernel, spilling) {
        g_autofree char *all = pattern_for_template(kernel->name);
        g_autofree char *own = pattern_for_start(kernel->name, strlen(kernel->name));
        const char *pattern =
            GPOINTER_TO_UINT(g_hash_table_lookup(instances, all)) > MAX_INSTANCES_NAMED ? all : own;
        Budget *budget = g_hash_table_lookup(by_pattern, pattern);
        if (!budget) {
            g_ptr_array_add(budgets, budget = allow_spills(pattern, 0));
            g_hash_table_insert(by_pattern, budget->kernels, budget);
        }
        budget->limits[FIGURE_SPILLS] =
            MAX(budget->limits[FIGURE_SPILLS], kernel->figures.values[FIGURE_SPILLS]);
    }
}

static int compare_limits(gconstpointer first, gconstpointer second)
{
    const Budget *a = *(Budget *const *)first, *b = *(Budget *const *)second;
    gint64 difference = a->limits[FIGURE_SPILLS] - b->limits[FIGURE_SPILLS];
    return difference ? (difference > 0) - (difference < 0) : strcmp(a->kernels, b->kernels);
}

GPtrArray *budget_proposal_for_spills(const GPtrArray *kernels)
{
    GPtrArray *budgets = g_ptr_array_new_with_free_func((GDestroyNotify)budget_free);
    g_autoptr(GPtrArray) spilling = g_ptr_array_new();
    gboolean any_known = FALSE;
    EACH (Kernel, kernel, kernels) {
        any_known |= kernel->figures.values[FIGURE_SPILLS] != FIGURE_UNKNOWN;
        if (kernel->figures.values[FIGURE_SPILLS] > 0)
            g_ptr_array_add(spilling, kernel);
    }
    if (!any_known)
        return budgets;
    add_exceptions(budgets, spilling);
    /* A pattern may match further kernels, since the * of a pointer is a wildcard too. The last match
     * decides, so the higher limits come later. */
    g_ptr_array_sort(budgets, compare_limits);
    guint dropped = budgets->len > MAX_EXCEPTIONS ? budgets->len - MAX_EXCEPTIONS : 0;
    gint64 general = dropped ? ((const Budget *)budgets->pdata[dropped - 1])->limits[FIGURE_SPILLS] : 0;
    g_ptr_array_remove_range(budgets, 0, dropped);
    g_ptr_array_insert(budgets, 0, allow_spills(BUDGET_ALL_KERNELS, general));
    return budgets;
}
