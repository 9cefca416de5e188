#include "matrix/model/kernel_query.h"

#include "matrix/model/each.h"

const char *const KERNEL_ORDER_NAMES[] = {"name",  "worst",  "registers", "spills",
                                          "stack", "shared", "code_size", NULL};
G_STATIC_ASSERT(G_N_ELEMENTS(KERNEL_ORDER_NAMES) == FIGURE_COUNT + 3);

static gboolean has_words(const Kernel *kernel, GStrv words)
{
    for (; *words; words++)
        if (!strcasestr(kernel->name, *words) && !strcasestr(kernel->source, *words))
            return FALSE;
    return TRUE;
}

static int compare_worst_first(gconstpointer first, gconstpointer second, gpointer leading)
{
    const gint64 *a = (*(Kernel *const *)first)->figures.values,
                 *b = (*(Kernel *const *)second)->figures.values;
    const Figure figures[] = {*(Figure *)leading, FIGURE_SPILLS, FIGURE_STACK,
                              FIGURE_REGISTERS,   FIGURE_SHARED, FIGURE_CODE_SIZE};
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        if (a[figures[i]] != b[figures[i]])
            return a[figures[i]] > b[figures[i]] ? -1 : 1;
    return 0;
}

GPtrArray *kernel_query_run(const GPtrArray *kernels, const char *search, const char *order)
{
    g_auto(GStrv) words = g_strsplit(search ? search : "", " ", -1);
    GPtrArray *found = g_ptr_array_new();
    EACH (Kernel, kernel, kernels)
        if (has_words(kernel, words))
            g_ptr_array_add(found, kernel);
    /* The sort is stable, so equal kernels stay in the order of their names. */
    if (order && !g_str_equal(order, "name"))
        g_ptr_array_sort_with_data(found, compare_worst_first,
                                   &(Figure){decode_name(FIGURE_NAMES, order, FIGURE_SPILLS)});
    return found;
}
