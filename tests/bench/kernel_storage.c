/* What lists of kernels cost in the database and in a comparison: 50 cells with 20,000 kernels each, and then
 * a commit that changes ten kernels in every cell. No two cells share any figures, which is the worst case.
 * A third commit changes every kernel, while another thread measures how long it waits for the writer.
 * Prints JSON. */
#include "daemon/http/comparison_json.h"
#include "daemon/service/finish_build.h"
#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/projects.h"
#include "daemon/store/rows.h"
#include "runners/job/workspace.h"

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#define CELLS 50
#define KERNELS 20000
#define CHANGED 10

static KernelList *make_list(int cell, int commit)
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
        gint64 added = commit == 3 ? 512 : commit == 2 && i % (KERNELS / CHANGED) == 1 ? 64 : 0;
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

static double cpu_ms(void)
{
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

static Cell *make_cell(guint number)
{
    g_autofree char *value = g_strdup_printf("%u", number);
    Cell *cell = cell_new(axes_new());
    axes_set(cell->axes, "variant", value);
    return cell;
}

/* Builds commit N, the child of N - 1, on a branch. Returns how many bytes the database grew by. */
static gint64 save_build(Store *store, gint64 project, int commit, double *finish_ms)
{
    gint64 before = measure_size(store);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    while (cells->len < CELLS)
        g_ptr_array_add(cells, make_cell(cells->len));
    g_autoptr(Source) source = source_new();
    source->ref = g_strdup(BRANCH_PREFIX "main");
    source->commit = g_strdup_printf("%d", commit);
    gint64 id = trigger_queue_build(store, project, &(BuildRequest){0}, NULL);
    const char *ancestry = (const char *[]){"1\n", "2 1\n1\n", "3 2\n2 1\n1\n"}[commit - 1];
    if (!build_save_plan(store, id, source, ancestry, NULL, "build: make", cells, NULL))
        g_error("cannot save a build");
    for (int cell = 1; cell <= CELLS; cell++) {
        g_autoptr(KernelList) list = make_list(cell, commit);
        g_auto(Outcome) outcome;
        outcome_init(&outcome, CELL_PASSED);
        outcome.kernel_counts = kernel_list_count(list);
        if (!store_finish_cell(store, (commit - 1) * CELLS + cell, &outcome, NULL, list, NULL))
            g_error("cannot save a cell");
    }
    g_autoptr(Build) build = store_find_build(store, id, VISIBILITY_ALL, NULL);
    build->state = BUILD_PASSED;
    double start = cpu_ms();
    if (!build_finish(store, build, NULL))
        g_error("cannot finish a build");
    *finish_ms = cpu_ms() - start;
    return measure_size(store) - before;
}

static double measure_comparison(Store *store)
{
    double start = cpu_ms();
    g_autoptr(BuildComparison) compared = compare_builds(store, 2, 0, NULL);
    g_autoptr(json_t) json = compared ? build_comparison_to_json(compared) : NULL;
    if (decode_integer(json_array_get(json_object_get(json, "changes"), 0), "count") != CHANGED)
        g_error("the comparison does not show the changed kernels");
    return cpu_ms() - start;
}

typedef struct {
    Store *store;
    int stop; /* atomic */
    gint64 longest_wait;
} OtherWriter;

static gpointer keep_writing(gpointer context)
{
    OtherWriter *writer = context;
    while (!g_atomic_int_get(&writer->stop)) {
        gint64 start = g_get_monotonic_time();
        transaction_free(transaction_write(writer->store));
        writer->longest_wait = MAX(writer->longest_wait, g_get_monotonic_time() - start);
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

static void report_full_change(Store *store, gint64 project)
{
    OtherWriter writer = {.store = store};
    GThread *thread = g_thread_new("writer", keep_writing, &writer);
    double finish_ms;
    save_build(store, project, 3, &finish_ms);
    g_atomic_int_set(&writer.stop, TRUE);
    g_thread_join(thread);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf(", \"all_changed\": {\"finish_cpu_ms\": %.1f, \"longest_wait_ms\": %.1f, \"peak_mib\": %ld}}\n",
           finish_ms, (double)writer.longest_wait / G_TIME_SPAN_MILLISECOND, usage.ru_maxrss / 1024);
}

int main(void)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-bench-XXXXXX", NULL);
    Store *store = store_open(folder, STORE_TEMPORARY, NULL);
    Project project = {.name = "p", .url = "nowhere"};
    if (!store || !store_save_project(store, &project, NULL))
        g_error("cannot make a database in %s", folder);
    double finish_ms;
    gint64 first = save_build(store, project.id, 1, &finish_ms);
    gint64 second = save_build(store, project.id, 2, &finish_ms);
    printf("{\"first_bytes\": %" G_GINT64_FORMAT ", \"second_bytes\": %" G_GINT64_FORMAT
           ", \"finish_cpu_ms\": %.1f, \"compare_cpu_ms\": %.1f",
           first, second, finish_ms, measure_comparison(store));
    report_full_change(store, project.id);
    store_close(store);
    workspace_remove(folder);
    return 0;
}
