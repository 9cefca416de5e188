/* Routes for regressions, and for the bisects that narrow them. */
#include "daemon/http/bisect_json.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/toolchain_query.h"
#include "daemon/service/bisect.h"
#include "daemon/service/performance.h"
#include "daemon/store/bisects.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/regressions.h"
#include "matrix/model/axis_range.h"

#define MAX_AXIS_VALUES 200

/* NULL for all kinds. A category of performance needs no `kind` beside it. */
static const char *wanted_kind(const Request *request)
{
    const char *kind = request_parameter(request, "kind"), *category = request_parameter(request, "category");
    if (kind)
        return g_str_equal(kind, "all") ? NULL : kind;
    gboolean of_performance = category && g_strv_contains(PERFORMANCE_CATEGORY_NAMES, category);
    return REGRESSION_KIND_NAMES[of_performance ? REGRESSION_PERFORMANCE : REGRESSION_FAILURE];
}

static GStrv list_categories(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)CATEGORY_NAMES);
    g_strv_builder_addv(names, (const char **)PERFORMANCE_CATEGORY_NAMES);
    return g_strv_builder_end(names);
}

static gboolean list_regressions(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    g_auto(GStrv) categories = list_categories();
    if (!query_filters_read_with_categories(request, (const char *const *)categories, &filters, error) ||
        !request_check_choice(request, "kind", (const char *[]){"failure", "performance", "all", NULL},
                              error) ||
        !request_check_choice(request, "state",
                              (const char *[]){"open", "fixed", "dropped", "accepted", "all", NULL}, error) ||
        !request_check_choice(request, "trigger", REGRESSION_TRIGGER_NAMES, error) ||
        !request_check_choice(request, "muted", (const char *[]){"true", "false", NULL}, error))
        return FALSE;
    const char *state = request_parameter(request, "state");
    RegressionFilter filter = {
        .project = filters.project,
        .branch = request_parameter(request, "branch"),
        .kind = wanted_kind(request),
        .state = !state                      ? "open"
                 : g_str_equal(state, "all") ? NULL
                                             : state,
        .category = filters.category,
        .signature = request_parameter(request, "signature"),
        .trigger = request_parameter(request, "trigger"),
        .muted = request_parameter(request, "muted"),
        .since = filters.since,
        .axes = filters.axes,
    };
    g_autoptr(GPtrArray) regressions =
        store_list_regressions(request->store, &filter, request->visibility, &filters.page, error);
    return regressions && reply_page(request, regressions, &filters.page, (Encoder)regression_to_json);
}

static gboolean show_regression(Request *request, GError **error)
{
    g_autoptr(Regression) regression =
        store_find_regression(request->store, request_id(request, 0), request->visibility, error);
    return regression && reply_json(request, MHD_HTTP_OK, regression_to_json(regression));
}

static gboolean accept_regression(Request *request, GError **error)
{
    static const BodyField NO_FIELDS[] = {{0}};
    g_autoptr(Regression) regression =
        store_find_regression(request->store, request_id(request, 0), request->visibility, error);
    g_autoptr(json_t) body =
        regression && request_allow(request, SCOPE_TRIGGER, regression->project_id, error)
            ? request_object(request, NO_FIELDS, error)
            : NULL;
    if (!body || !performance_accept(request->store, regression->id, request->token->name, error))
        return FALSE;
    outbox_sender_wake(request->shared->outbox_sender);
    return show_regression(request, error);
}

static gboolean list_bisects(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    BisectFilter filter = {.state = request_parameter(request, "state")};
    if (!query_filters_read(request, &filters, error) ||
        !request_check_choice(request, "state", BISECT_STATE_NAMES, error) ||
        !query_filters_parse_number("regression", request_parameter(request, "regression"),
                                    &filter.regression, error))
        return FALSE;
    filter.project = filters.project;
    g_autoptr(GPtrArray) bisects =
        store_list_bisects(request->store, &filter, request->visibility, &filters.page, error);
    return bisects && reply_page(request, bisects, &filters.page, (Encoder)bisect_to_json);
}

static gboolean reply_bisect(Request *request, unsigned status, gint64 id, GError **error)
{
    g_autoptr(Bisect) bisect = store_find_bisect(request->store, id, request->visibility, error);
    return bisect && reply_json(request, status, bisect_to_json(bisect));
}

static gboolean show_bisect(Request *request, GError **error)
{
    return reply_bisect(request, MHD_HTTP_OK, request_id(request, 0), error);
}

static gboolean add_given_values(const json_t *given, const char *axis, Selector *values, GError **error)
{
    if (json_array_size(given) > MAX_AXIS_VALUES)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "\"values\" may hold at most %d", MAX_AXIS_VALUES);
    size_t i;
    const json_t *value;
    json_array_foreach (given, i, value) {
        if (!json_is_string(value))
            return heddle_fail(error, HEDDLE_ERROR_USAGE,
                               "\"values\" must be strings, so that 12.10 stays 12.10");
        if (axis_is_built_in(axis) && axis_range_is_range(json_string_value(value)))
            return heddle_fail(error, HEDDLE_ERROR_USAGE,
                               "\"values\" takes no range; name each value to try");
        if (!query_filters_parse_axis(values, axis, json_string_value(value), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_installed_values(const Config *config, const char *axis, Selector *values, GError **error)
{
    static const char TOOLKIT[] = "cuda-";
    gboolean toolkits = g_str_equal(axis, AXIS_CUDA);
    if (!toolkits && !g_str_equal(axis, AXIS_COMPILER))
        return TRUE;
    g_autoptr(json_t) toolchains = toolchain_query_list(config, error);
    size_t i;
    const json_t *toolchain;
    json_array_foreach (json_object_get(toolchains, "items"), i, toolchain) {
        const char *name = peek_text(toolchain, "name");
        if (g_str_has_prefix(name, TOOLKIT) == toolkits)
            selector_add(values, axis, name + (toolkits ? strlen(TOOLKIT) : 0));
    }
    return toolchains != NULL;
}

static gint64 start_along_axis(const Request *request, const json_t *body, const Cell *cell, GError **error)
{
    const char *axis = peek_text(body, "axis");
    const json_t *given = json_object_get(body, "values");
    g_autoptr(Selector) values = selector_new();
    if (!axes_get(cell->axes, axis)) {
        g_autofree char *label = axes_label(cell->axes);
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "the cell %s has no axis \"%s\"", label, axis);
    }
    if (g_str_equal(axis, AXIS_CUDA) && !axes_use_cuda(cell->axes))
        return heddle_fail(
            error, HEDDLE_ERROR_USAGE,
            "the cell uses no toolkit, so another toolkit cannot change it; choose another axis");
    selector_add(values, axis, axes_get(cell->axes, axis));
    if (json_is_array(given) ? !add_given_values(given, axis, values, error)
                             : !add_installed_values(request->shared->config, axis, values, error))
        return 0;
    return bisect_start_along_axis(request->store, decode_integer(body, "regression"), cell, axis,
                                   selector_find(values, axis)->values, !json_is_array(given), error);
}

/* Returns the cell that the body names, or else one of the latest cells of the body's regression. The request
 * must be allowed to trigger builds of its project. */
static Cell *find_bisect_cell(const Request *request, const json_t *body, GError **error)
{
    gint64 id = decode_integer(body, "cell");
    if (!id) {
        g_autoptr(Regression) regression = store_find_regression(
            request->store, decode_integer(body, "regression"), request->visibility, error);
        if (!regression)
            return NULL;
        id = g_array_index(regression->cells, gint64, 0);
    }
    g_autoptr(Cell) cell = store_find_cell(request->store, id, request->visibility, error);
    g_autoptr(Build) build =
        cell ? store_find_build(request->store, cell->build, request->visibility, error) : NULL;
    g_autoptr(Project) project =
        build ? request_project(request, build->project, SCOPE_TRIGGER, error) : NULL;
    return project ? g_steal_pointer(&cell) : NULL;
}

static gboolean start_bisect(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"regression", JSON_INTEGER, FALSE},
                                       {"cell", JSON_INTEGER, FALSE},
                                       {"axis", JSON_STRING, FALSE},
                                       {"values", JSON_ARRAY, FALSE},
                                       {0}};
    g_autoptr(json_t) body = request_object(request, FIELDS, error);
    if (!body)
        return FALSE;
    gint64 regression = decode_integer(body, "regression");
    if (!regression == !decode_integer(body, "cell"))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "give either a \"regression\" or a \"cell\"");
    if (!peek_text(body, "axis") && (!regression || json_is_array(json_object_get(body, "values"))))
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "\"cell\" and \"values\" need an \"axis\" to bisect along");
    g_autoptr(Cell) cell = find_bisect_cell(request, body, error);
    if (!cell)
        return FALSE;
    gint64 id = peek_text(body, "axis") ? start_along_axis(request, body, cell, error)
                                        : bisect_start_over_commits(request->store, regression, error);
    scheduler_wake(request->shared->scheduler);
    return id && reply_bisect(request, MHD_HTTP_ACCEPTED, id, error);
}

const Route REGRESSION_ROUTES[] = {
    {"GET", API "/regressions", list_regressions, ACCESS_PUBLIC,
     "project branch kind state category signature trigger muted since axis.* limit cursor", 0},
    {"GET", API "/regressions/*", show_regression, ACCESS_PUBLIC, NULL, 0},
    {"POST", API "/regressions/*/accept", accept_regression, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/bisects", list_bisects, ACCESS_PUBLIC, "project regression state limit cursor", 0},
    {"POST", API "/bisects", start_bisect, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/bisects/*", show_bisect, ACCESS_PUBLIC, NULL, 0},
    {0},
};
