#include "tests/unit/figure_support.h"

#include "matrix/model/each.h"

FakeKernels *fake_kernels_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)kernel_list_free);
}

static gboolean copy_list(FakeKernels *kernels, const Cell *cell, KernelList *copy)
{
    const KernelList *list = g_hash_table_lookup(kernels, cell);
    if (!list)
        return cell->outcome.kernel_counts.built == 0;
    EACH (const Kernel, kernel, list->kernels) {
        g_autoptr(json_t) stored = kernel_to_stored_json(kernel);
        kernel_list_add_stored(copy, stored);
    }
    return TRUE;
}

static gboolean read_all(gpointer kernels, const Cell *base, const Cell *head,
                         G_GNUC_UNUSED const char *prefix, KernelList *of_base, KernelList *of_head)
{
    return copy_list(kernels, base, of_base) && copy_list(kernels, head, of_head);
}

KernelSource fake_kernels_source(FakeKernels *kernels)
{
    return (KernelSource){read_all, kernels};
}

static void set_figure(KernelFigures *figures, const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    gint64 value = g_ascii_strtoll(parts[1], NULL, 10);
    if (g_str_equal(parts[0], "block_size"))
        figures->block_size = value;
    else if (g_str_equal(parts[0], "code_hash"))
        figures->code_hash = value;
    else
        figures->values[decode_name(FIGURE_NAMES, parts[0], 0)] = value;
}

Kernel *fake_kernels_add(FakeKernels *kernels, Cell *cell, const char *name, const char *figures)
{
    KernelList *list = g_hash_table_lookup(kernels, cell);
    if (!list) {
        g_hash_table_insert(kernels, cell, list = kernel_list_new());
        cell->outcome.kernel_counts.hashed = TRUE;
    }
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){.name = g_strdup(name),
                       .source = g_strdup("k.cu"),
                       .sm = g_strdup(axes_get(cell->axes, AXIS_SM)),
                       .figures = {.values = {[FIGURE_REGISTERS] = 32}, .code_hash = 1}};
    g_auto(GStrv) settings = g_strsplit(figures, " ", -1);
    for (GStrv setting = settings; *setting; setting++)
        set_figure(&kernel->figures, *setting);
    g_ptr_array_add(list->kernels, kernel);
    cell->outcome.kernel_counts.built++;
    cell->outcome.kernel_counts.hashed &= kernel->figures.code_hash != 0;
    return kernel;
}

void fake_kernels_expire(FakeKernels *kernels, const Cell *cell)
{
    g_hash_table_remove(kernels, cell);
}
