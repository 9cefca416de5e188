#include "daemon/http/build_json.h"
#include "daemon/http/comparison_json.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/build_causes.h"
#include "daemon/service/cancel_build.h"
#include "daemon/service/trigger.h"
#include "daemon/service/write_report.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/logs.h"
#include "matrix/model/each.h"

static Build *find_build(const Request *request, gint64 id, GError **error)
{
    return store_find_build(request->store, id, request->visibility, error);
}

/* The ids of the cells with whose toolchains a fetch is running. */
static json_t *list_fetching(const Store *store, const Build *build)
{
    json_t *ids = json_array();
    EACH (const Cell, cell, build->cells) {
        g_autofree char *log =
            cell->outcome.state == CELL_QUEUED ? store_fetch_log_path(store, cell->id) : NULL;
        if (log && g_file_test(log, G_FILE_TEST_EXISTS))
            json_array_append_new(ids, json_integer(cell->id));
    }
    return ids;
}

static gboolean reply_build(Request *request, unsigned status, gint64 id, GError **error)
{
    g_autoptr(Build) build = find_build(request, id, error);
    if (!build)
        return FALSE;
    gboolean is_pending = build->state == BUILD_QUEUED || build->state == BUILD_RUNNING;
    char *pause = is_pending ? scheduler_explain_pause(request->shared->scheduler) : NULL;
    if (pause) {
        g_free(build->reason);
        build->reason = pause;
    }
    /* Until it has finished, a build shows the causes of its cells so far. */
    if (!build_state_is_final(build->state)) {
        GPtrArray *causes = build_causes_find(request->store, id, build->cells, error);
        if (!causes)
            return FALSE;
        g_ptr_array_unref(build->causes);
        build->causes = causes;
    }
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, build);
    g_autoptr(GPtrArray) described = builds_to_api_json(request->store, one, error);
    if (described && is_pending)
        json_object_set_new(described->pdata[0], "fetching", list_fetching(request->store, build));
    return described && reply_json(request, status, g_ptr_array_steal_index(described, 0));
}

/* `id` is 0 if the error is set. */
static gboolean reply_accepted(Request *request, gint64 id, GError **error)
{
    gboolean replied = id && reply_build(request, MHD_HTTP_ACCEPTED, id, error);
    scheduler_wake(request->shared->scheduler);
    return replied;
}

static gboolean show_build(Request *request, GError **error)
{
    return reply_build(request, MHD_HTTP_OK, request_id(request, 0), error);
}

static gboolean check_form(const char *field, const char *text, const char *pattern, const char *form,
                           GError **error)
{
    return !text || g_regex_match_simple(pattern, text, 0, 0) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "\"%s\" must be %s", field, form);
}

static gboolean check_build_request(const BuildRequest *build_request, GError **error)
{
    static const char NAME[] = "\\A[^\\s[:cntrl:]]{1,1024}\\z";
    if (build_request->commit && !build_request->ref)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "\"commit\" needs the \"ref\" that it belongs to; a bare commit goes in \"ref\"");
    return check_form("ref", build_request->ref, NAME, "the name of a branch or tag, or a commit", error) &&
           check_form("base", build_request->base, NAME, "the name of a branch", error) &&
           check_form("commit", build_request->commit, "\\A[[:xdigit:]]{7,40}\\z", "a hash of 7 to 40 digits",
                      error);
}

static gboolean trigger_build(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"ref", JSON_STRING, FALSE},
                                       {"commit", JSON_STRING, FALSE},
                                       {"base", JSON_STRING, FALSE},
                                       {"tier", JSON_STRING, FALSE},
                                       {0}};
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    g_autoptr(json_t) body = project ? request_object(request, FIELDS, error) : NULL;
    if (!body)
        return FALSE;
    const char *commit = peek_text(body, "commit");
    g_autoptr(BuildRequest) build_request = g_new(BuildRequest, 1);
    *build_request = (BuildRequest){.ref = decode_text(body, "ref"),
                                    .commit = commit ? g_ascii_strdown(commit, -1) : NULL,
                                    .base = decode_text(body, "base"),
                                    .tier = decode_text(body, "tier")};
    return check_build_request(build_request, error) &&
           reply_accepted(request, trigger_queue_build(request->store, project->id, build_request, error),
                          error);
}

/* Returns the build, if the request may start and stop builds of its project. */
static Build *find_to_control(const Request *request, gint64 id, GError **error)
{
    g_autoptr(Build) build = find_build(request, id, error);
    g_autoptr(Project) project =
        build ? request_project(request, build->project, SCOPE_TRIGGER, error) : NULL;
    return project ? g_steal_pointer(&build) : NULL;
}

static gboolean cancel_build(Request *request, GError **error)
{
    g_autoptr(Build) build = find_to_control(request, request_id(request, 0), error);
    g_autofree char *reason = g_strdup_printf("cancelled with the token \"%s\"", request->token->name);
    return build && build_cancel(request->store, build->id, reason, error) &&
           reply_accepted(request, build->id, error);
}

static gboolean approve_build(Request *request, GError **error)
{
    g_autoptr(Build) build = find_to_control(request, request_id(request, 0), error);
    return build && trigger_approve(request->store, build->id, request->token->name, error) &&
           reply_accepted(request, build->id, error);
}

#define STATE_BIT(state) (1U << (state))
#define ALL_STATES G_MAXUINT

/* Sets `states` to the bits of the states whose cells the body asks for. */
static gboolean read_rerun_states(const json_t *body, const Build *build, guint *states, GError **error)
{
    const guint not_passed = STATE_BIT(CELL_FAILED) | STATE_BIT(CELL_ERROR) | STATE_BIT(CELL_CANCELLED);
    const json_t *names = json_object_get(body, "states");
    if (!json_is_array(names)) {
        /* Publishing again needs the artifacts of all cells. */
        const Cell *publish = build->publication ? build->publication->job : NULL;
        gboolean only_failed =
            decode_boolean(body, "failed") && (!publish || publish->outcome.state == CELL_PASSED);
        *states = only_failed ? not_passed : ALL_STATES;
        return TRUE;
    }
    *states = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        *states |= STATE_BIT(name ? decode_name(CELL_STATE_NAMES, name, CELL_PASSED) : CELL_PASSED);
    }
    if (decode_boolean(body, "failed"))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "give \"failed\" or \"states\", not both");
    return (*states && !(*states & ~not_passed)) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "the states to re-run are one or more of failed, error and cancelled");
}

static gboolean rerun_build(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"failed", JSON_TRUE, FALSE}, {"states", JSON_ARRAY, FALSE}, {0}};
    g_autoptr(Build) build = find_to_control(request, request_id(request, 0), error);
    g_autoptr(json_t) body = build ? request_object(request, FIELDS, error) : NULL;
    guint states = 0;
    if (!body || !read_rerun_states(body, build, &states, error))
        return FALSE;
    if (!build_state_is_final(build->state))
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT, "the build has not finished; wait, or cancel it");
    if (build->carried_from && states != ALL_STATES)
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT,
                           "it has no cells, but the verdict of build %" G_GINT64_FORMAT
                           "; re-run the failed cells of that build, or all of this one",
                           build->carried_from);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    EACH (const Cell, cell, build->cells)
        if (states & STATE_BIT(cell->outcome.state))
            g_ptr_array_add(cells, cell->axes);
    if (cells->len == 0 && build->cells->len > 0)
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT,
                           decode_boolean(body, "failed") ? "none of its cells failed"
                                                          : "none of its cells is in such a state");
    return reply_accepted(request, trigger_rerun(request->store, build->id, cells, error), error);
}

static gboolean rerun_cell(Request *request, GError **error)
{
    static const BodyField NO_FIELDS[] = {{0}};
    g_autoptr(Cell) cell =
        store_find_cell(request->store, request_id(request, 0), request->visibility, error);
    g_autoptr(Build) build = cell ? find_to_control(request, cell->build, error) : NULL;
    g_autoptr(json_t) body = build ? request_object(request, NO_FIELDS, error) : NULL;
    if (!body)
        return FALSE;
    if (!cell_state_is_final(cell->outcome.state))
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT,
                           "the cell has not finished; wait, or cancel its build");
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_ptr_array_add(cells, cell->axes);
    return reply_accepted(request, trigger_rerun(request->store, build->id, cells, error), error);
}

static gboolean show_comparison(Request *request, GError **error)
{
    const char *asked = request_parameter(request, "base");
    gint64 base_id = 0;
    g_autoptr(Build) head = query_filters_parse_number("base", asked, &base_id, error)
                                ? find_build(request, request_id(request, 0), error)
                                : NULL;
    g_autoptr(Build) base = head && asked ? find_build(request, base_id, error) : NULL;
    if (!head || (asked && !base) ||
        !request_check_choice(request, "format", (const char *[]){"json", "markdown", NULL}, error))
        return FALSE;
    if (g_strcmp0(request_parameter(request, "format"), "markdown") == 0) {
        ReportRequest report = {head->id, base_id,
                                .site = outbox_sender_site(request->shared->outbox_sender)};
        char *markdown = report_write(request->store, &report, NULL, error);
        return markdown && reply_text(request, "text/markdown; charset=utf-8", markdown);
    }
    g_autoptr(BuildComparison) compared = compare_builds(request->store, head->id, base_id, error);
    if (!compared)
        return FALSE;
    json_t *comparison = build_comparison_to_json(compared);
    g_autofree char *gaps = build_explain_gaps(head);
    json_object_set_new(comparison, "incomplete", encode_text(gaps));
    return reply_json(request, MHD_HTTP_OK, comparison);
}

static json_t *find_page(const Request *request, gboolean unfinished, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    if (!query_filters_read(request, &filters, error) ||
        !request_check_choice(request, "state", BUILD_STATE_NAMES, error) ||
        !request_check_choice(request, "purpose", PURPOSE_NAMES, error))
        return NULL;
    BuildFilter filter = {filters.project,
                          request_parameter(request, "state"),
                          request_parameter(request, "ref"),
                          request_parameter(request, "commit"),
                          request_parameter(request, "branch"),
                          request_parameter(request, "purpose"),
                          unfinished};
    g_autoptr(GPtrArray) builds =
        store_list_builds(request->store, &filter, request->visibility, &filters.page, error);
    g_autoptr(GPtrArray) described = builds ? builds_to_api_json(request->store, builds, error) : NULL;
    return described ? page_to_json(described, &filters.page, (Encoder)json_incref) : NULL;
}

static gboolean list_builds(Request *request, GError **error)
{
    json_t *page = find_page(request, FALSE, error);
    return page && reply_json(request, MHD_HTTP_OK, page);
}

static gboolean show_queue(Request *request, GError **error)
{
    json_t *page = find_page(request, TRUE, error);
    if (!page)
        return FALSE;
    json_object_set_new(page, "slots", json_integer(config_total_slots(request->shared->config)));
    return reply_json(request, MHD_HTTP_OK, page);
}

const Route BUILD_ROUTES[] = {
    {"GET", API "/builds", list_builds, ACCESS_PUBLIC, "project state ref commit branch purpose limit cursor",
     0},
    {"GET", API "/builds/*", show_build, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/builds/*/compare", show_comparison, ACCESS_PUBLIC, "base format", 0},
    {"POST", API "/builds/*/approve", approve_build, ACCESS_TOKEN, NULL, 0},
    {"POST", API "/builds/*/cancel", cancel_build, ACCESS_TOKEN, NULL, 0},
    {"POST", API "/builds/*/rerun", rerun_build, ACCESS_TOKEN, NULL, 0},
    {"POST", API "/cells/*/rerun", rerun_cell, ACCESS_TOKEN, NULL, 0},
    {"POST", API "/projects/*/builds", trigger_build, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/queue", show_queue, ACCESS_PUBLIC, "project limit cursor", 0},
    {0},
};
