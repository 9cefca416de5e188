#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/store/cells.h"
#include "daemon/store/kernels.h"
#include "matrix/model/kernel_query.h"

/* A cell's kernels never change, so the cursor is a position in the list. */
static json_t *kernel_page_to_json(const GPtrArray *kernels, const Page *page)
{
    gint64 position = page->before == G_MAXINT64 ? 0 : page->before;
    json_t *items = json_array();
    for (; position < kernels->len && json_array_size(items) < (size_t)page->limit; position++)
        json_array_append_new(items, kernel_to_json(kernels->pdata[position]));
    g_autofree char *next = position < kernels->len ? g_strdup_printf("%" G_GINT64_FORMAT, position) : NULL;
    return json_pack("{so ss?}", "items", items, "next", next);
}

static gboolean list_kernels(Request *request, GError **error)
{
    Page page;
    g_autoptr(Cell) cell =
        store_find_cell(request->store, request_id(request, 0), request->visibility, error);
    if (!cell || !request_page(request, &page, error) ||
        !request_check_choice(request, "ran", (const char *[]){"false", NULL}, error) ||
        !request_check_choice(request, "sort", KERNEL_ORDER_NAMES, error))
        return FALSE;
    g_autoptr(KernelList) list = store_find_kernels(request->store, cell->id, error);
    if (!list)
        return FALSE;
    if (list->kernels->len == 0 && cell->outcome.kernel_counts.built > 0)
        return reply_problem(request, MHD_HTTP_GONE,
                             "this cell's kernels are no longer kept (retention.logs in config.yml)");
    g_autoptr(GPtrArray) kernels =
        request_parameter(request, "ran") ? kernel_list_find_not_run(list) : g_ptr_array_ref(list->kernels);
    g_autoptr(GPtrArray) found =
        kernel_query_run(kernels, request_parameter(request, "search"), request_parameter(request, "sort"));
    return reply_json(request, MHD_HTTP_OK, kernel_page_to_json(found, &page));
}

const Route KERNEL_ROUTES[] = {
    {"GET", API "/cells/*/kernels", list_kernels, ACCESS_PUBLIC, "ran search sort limit cursor", 0},
    {0},
};
