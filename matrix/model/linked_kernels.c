#include "matrix/model/linked_kernels.h"

#include "matrix/model/each.h"

struct LinkedKernels {
    GHashTable *by_symbol; /* a GArray of FinalKernel for each */
};

LinkedKernels *linked_kernels_new(void)
{
    LinkedKernels *linked = g_new(LinkedKernels, 1);
    linked->by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    return linked;
}

void linked_kernels_free(LinkedKernels *linked)
{
    g_hash_table_unref(linked->by_symbol);
    g_free(linked);
}

static GArray *new_results(void)
{
    return g_array_new(FALSE, FALSE, sizeof(FinalKernel));
}

void linked_kernels_add(LinkedKernels *linked, const DeviceCode *link)
{
    EACH (const DeviceImage, image, link->images) {
        if (image->kind != DEVICE_IMAGE_MACHINE_CODE || image->relocatable)
            continue;
        EACH (const ImageKernel, kernel, image->kernels) {
            GArray *results = g_hash_table_lookup(linked->by_symbol, kernel->symbol);
            if (!results)
                g_hash_table_insert(linked->by_symbol, kernel->symbol, results = new_results());
            g_array_append_vals(results, &(FinalKernel){image->sm, kernel->figures}, 1);
        }
    }
}

/* Code for link-time optimisation becomes machine code for whichever architectures the links ask for. */
static gboolean is_finished_by(const DeviceImage *image, const char *link_sm)
{
    guint64 own = g_ascii_strtoull(image->sm, NULL, 10), linked = g_ascii_strtoull(link_sm, NULL, 10);
    if (image->kind == DEVICE_IMAGE_MACHINE_CODE)
        return image->relocatable && linked == own;
    return image->kind == DEVICE_IMAGE_LTO && linked >= own;
}

GArray *linked_kernels_resolve(const LinkedKernels *linked, const DeviceImage *image,
                               const ImageKernel *kernel)
{
    GArray *results = new_results();
    const GArray *all = g_hash_table_lookup(linked->by_symbol, kernel->symbol);
    for (guint i = 0; all && i < all->len; i++) {
        FinalKernel result = g_array_index(all, FinalKernel, i);
        if (!is_finished_by(image, result.sm))
            continue;
        result.sm = image->relocatable ? image->sm : result.sm;
        /* A link does not change them, and only the compile has the report of `ptxas -v`. */
        if (result.figures.values[FIGURE_SPILLS] == FIGURE_UNKNOWN)
            result.figures.values[FIGURE_SPILLS] = kernel->figures.values[FIGURE_SPILLS];
        g_array_append_val(results, result);
    }
    if (results->len == 0)
        g_array_append_vals(results, &(FinalKernel){image->sm, kernel->figures}, 1);
    return results;
}
