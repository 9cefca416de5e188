/* What lists of kernels cost in the database: 50 cells with 20,000 kernels each, and then a commit that
 * changes ten kernels in every cell. No two cells share any figures, which is the worst case. Prints JSON. */
#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/kernels.h"
#include "daemon/store/projects.h"
#include "daemon/store/rows.h"
#include "runners/job/workspace.h"

#include <stdio.h>

#define CELLS 50
#define KERNELS 20000
#define CHANGED 10

static KernelList *make_list(int cell, gboolean changed)
{
    KernelList *list = kernel_list_new();
    GRand *random = g_rand_new_with_seed(cell);
    for (int i = 0; i < KERNELS; i++) {
        guint32 noise = (guint32)i * 2654435761U;
        g_autoptr(json_t) json = json_pack(
            "{so so ss}", "name",
            json_sprintf(
                "solver::detail::gemm<%05d, solver::Tile<%u, %u>, solver::Layout%x, solver::Epilogue<float, "
                "solver::Relu>>(float const*, float const*, float*, solver::Shape)",
                i, noise % 256, noise % 97, noise),
            "source", json_sprintf("src/gemm_%d.cu", i / 100), "sm", "90");
        gint64 added = changed && i % (KERNELS / CHANGED) == 1 ? 64 : 0;
        kernel_list_add_stored(list, json)->figures = (KernelFigures){
            .values = {g_rand_int_range(random, 16, 255), added, added, (gint64)noise % 48 * 1024,
                       (gint64)g_rand_int_range(random, 4, 900) * 128 + 2 * added},
            .block_size = 256,
            .code_hash = ((guint64)g_rand_int(random) << 32 | g_rand_int(random)) + added};
    }
    g_rand_free(random);
    return list;
}

static gint64 measure_size(Store *store)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    return sql_number(
        transaction,
        sql_query(transaction, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", ""));
}

/* Returns how many bytes the database grew by. Its cells have the ids that follow `cells_before`. */
static gint64 save_build(Store *store, gint64 project, int cells_before)
{
    gint64 before = measure_size(store);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    while (cells->len < CELLS)
        g_ptr_array_add(cells, cell_new(axes_new()));
    g_autoptr(Source) source = source_new();
    if (!build_save_plan(store, trigger_queue_build(store, project, &(BuildRequest){0}, NULL), source, NULL,
                         NULL, "build: make", cells, NULL))
        g_error("cannot save a build");
    for (int cell = 1; cell <= CELLS; cell++) {
        g_autoptr(KernelList) list = make_list(cell, cells_before > 0);
        g_autoptr(Transaction) transaction = transaction_write(store);
        kernels_save(transaction, cells_before + cell, list);
        if (!transaction_finish(transaction, NULL))
            g_error("cannot save a list");
    }
    return measure_size(store) - before;
}

int main(void)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-bench-XXXXXX", NULL);
    Store *store = store_open(folder, STORE_TEMPORARY, NULL);
    Project project = {.name = "p", .url = "nowhere"};
    if (!store || !store_save_project(store, &project, NULL))
        g_error("cannot make a database in %s", folder);
    gint64 first = save_build(store, project.id, 0), second = save_build(store, project.id, CELLS);
    printf("{\"first_bytes\": %" G_GINT64_FORMAT ", \"second_bytes\": %" G_GINT64_FORMAT "}\n", first,
           second);
    store_close(store);
    workspace_remove(folder);
    return 0;
}
