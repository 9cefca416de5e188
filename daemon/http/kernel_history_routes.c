/* Routes that follow one kernel across the cells of a build, and over a branch's commits. */
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/branches.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/kernels.h"
#include "matrix/history/measurement.h"
#include "matrix/model/each.h"

static const char *find_name(const Request *request, GError **error)
{
    const char *name = request_parameter(request, "name");
    if (name && *name)
        return name;
    heddle_fail(error, HEDDLE_ERROR_USAGE,
                "give a kernel's name, as `heddle kernels` prints it, in \"name\"");
    return NULL;
}

static json_t *cell_kernel_to_json(const Cell *cell, const Kernel *kernel)
{
    gint64 occupancy = measurement_of_kernel(kernel).values[METRIC_OCCUPANCY];
    json_t *json = kernel_to_json(kernel);
    json_object_del(json, "launches");
    json_object_update_new(
        json, json_pack("{sI so so}", "cell", (json_int_t)cell->id, "axes", axes_to_json(cell->axes),
                        "occupancy", occupancy == FIGURE_UNKNOWN ? json_null() : json_integer(occupancy)));
    return json;
}

/* Returns the kernel's entries in the build's cells that have these axes, in the order of the cells. */
static json_t *find_in_build(const Request *request, gint64 build, const json_t *axes, const char *name,
                             GError **error)
{
    g_autoptr(GPtrArray) cells =
        store_list_cells(request->store, &(CellFilter){.build = build, .axes = axes}, request->visibility,
                         &(Page){G_MAXINT64, G_MAXINT - 1}, error);
    if (!cells)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (guint i = cells->len; i-- > 0;) {
        const Cell *cell = cells->pdata[i];
        g_autoptr(KernelList) list = store_find_kernels_named(request->store, cell->id, name, error);
        if (!list)
            return NULL;
        EACH (const Kernel, kernel, list->kernels)
            json_array_append_new(items, cell_kernel_to_json(cell, kernel));
    }
    return g_steal_pointer(&items);
}

static gboolean show_in_build(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    g_autoptr(Build) build =
        store_find_build(request->store, request_id(request, 0), request->visibility, error);
    const char *name =
        build && query_filters_read(request, &filters, error) ? find_name(request, error) : NULL;
    json_t *items = name ? find_in_build(request, build->id, filters.axes, name, error) : NULL;
    return items && reply_json(request, MHD_HTTP_OK, json_pack("{so}", "items", items));
}

static gboolean show_over_commits(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_READ, error);
    const char *name =
        project && query_filters_read(request, &filters, error) ? find_name(request, error) : NULL;
    g_autoptr(GPtrArray) builds =
        name ? branch_list_trend(request->store, project->id, request_parameter(request, "branch"),
                                 filters.axes, &filters.page, error)
             : NULL;
    if (!builds)
        return FALSE;
    g_autoptr(json_t) items = json_array();
    g_autofree char *next = NULL;
    for (guint i = 0; i < MIN(builds->len, (guint)filters.page.limit); i++) {
        const TrendPoint *point = builds->pdata[i];
        json_t *kernels = find_in_build(request, point->build, filters.axes, name, error);
        if (!kernels)
            return FALSE;
        json_array_append_new(items, json_pack("{sI so so so}", "build", (json_int_t)point->build, "commit",
                                               encode_text(point->commit), "subject",
                                               encode_text(point->subject), "kernels", kernels));
        if (i + 1 == (guint)filters.page.limit && i + 1 < builds->len)
            next = g_strdup_printf("%" G_GINT64_FORMAT, point->build);
    }
    return reply_json(request, MHD_HTTP_OK, json_pack("{sO ss?}", "items", items, "next", next));
}

const Route KERNEL_HISTORY_ROUTES[] = {
    {"GET", API "/builds/*/kernel", show_in_build, ACCESS_PUBLIC, "name axis.*", 0},
    {"GET", API "/projects/*/kernel", show_over_commits, ACCESS_PUBLIC, "name branch axis.* limit cursor", 0},
    {0},
};
