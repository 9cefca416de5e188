/* Routes for a cell's benchmark results, and for one benchmark over a branch's commits. */
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/branches.h"
#include "daemon/store/benchmarks.h"
#include "daemon/store/cells.h"

static gboolean show_of_cell(Request *request, GError **error)
{
    g_autoptr(Cell) cell =
        store_find_cell(request->store, request_id(request, 0), request->visibility, error);
    g_autoptr(BenchmarkRun) run = cell ? store_find_benchmarks(request->store, cell->id, error) : NULL;
    return run && reply_json(request, MHD_HTTP_OK, benchmark_run_to_json(run));
}

static json_t *cell_benchmark_to_json(const CellBenchmark *found)
{
    const BenchmarkRun *run = found->run;
    json_t *json = benchmark_result_to_summary_json(run->results->pdata[0]);
    json_object_update_new(json,
                           json_pack("{sI so so so}", "cell", (json_int_t)found->cell, "axes",
                                     axes_to_json(found->axes), "base_commit", encode_text(run->base_commit),
                                     "card", run->card ? used_card_to_json(run->card) : json_null()));
    return json;
}

static gboolean show_over_commits(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_READ, error);
    if (!project || !query_filters_read(request, &filters, error))
        return FALSE;
    const char *name = request_parameter(request, "name");
    if (!name || !*name)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "give a benchmark's name in \"name\"");
    g_autoptr(GPtrArray) builds =
        branch_list_trend(request->store, project->id, request_parameter(request, "branch"), filters.axes,
                          &filters.page, error);
    if (!builds)
        return FALSE;
    g_autoptr(json_t) items = json_array();
    g_autofree char *next = NULL;
    for (guint i = 0; i < MIN(builds->len, (guint)filters.page.limit); i++) {
        const TrendPoint *point = builds->pdata[i];
        g_autoptr(GPtrArray) results =
            store_list_benchmark(request->store, point->build, filters.axes, name, error);
        if (!results)
            return FALSE;
        json_array_append_new(items,
                              json_pack("{sI so so so}", "build", (json_int_t)point->build, "commit",
                                        encode_text(point->commit), "subject", encode_text(point->subject),
                                        "results", encode_list(results, (Encoder)cell_benchmark_to_json)));
        if (i + 1 == (guint)filters.page.limit && i + 1 < builds->len)
            next = g_strdup_printf("%" G_GINT64_FORMAT, point->build);
    }
    return reply_json(request, MHD_HTTP_OK, json_pack("{sO ss?}", "items", items, "next", next));
}

const Route BENCHMARK_ROUTES[] = {
    {"GET", API "/cells/*/benchmarks", show_of_cell, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/projects/*/benchmark", show_over_commits, ACCESS_PUBLIC, "name branch axis.* limit cursor",
     0},
    {0},
};
