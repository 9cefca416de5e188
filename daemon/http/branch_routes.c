/* Routes for the state of a project's branches and tags: the list, trends, support table and badge. */
#include "daemon/http/branch_json.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/branches.h"
#include "matrix/history/support_table.h"
#include "matrix/model/each.h"

/* In pixels, for 11-pixel Verdana. The text is then stretched to fit, so the estimate need not be exact. */
#define LETTER_WIDTH 7
#define BADGE_MARGIN 6

static Project *find_project(const Request *request, GError **error)
{
    return request_project(request, request->arguments[0], SCOPE_READ, error);
}

static gboolean list_branches(Request *request, GError **error)
{
    Page page;
    g_autoptr(Project) project = request_page(request, &page, error) ? find_project(request, error) : NULL;
    g_autoptr(GPtrArray) branches = project ? branch_list(request->store, project->id, &page, error) : NULL;
    return branches && reply_page(request, branches, &page, (Encoder)branch_to_json);
}

static gboolean remove_branch(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    return project && branch_remove_built(request->store, project->id, request->arguments[1], error) &&
           reply_nothing(request);
}

static gboolean list_trends(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    g_autoptr(Project) project =
        query_filters_read(request, &filters, error) ? find_project(request, error) : NULL;
    g_autoptr(GPtrArray) points =
        project ? branch_list_trend(request->store, project->id, request_parameter(request, "branch"),
                                    filters.axes, &filters.page, error)
                : NULL;
    return points && reply_page(request, points, &filters.page, (Encoder)trend_point_to_json);
}

static BranchStatus *find_status(const Request *request, const Project *project, GError **error)
{
    return branch_find_status(request->store, project->id, request_parameter(request, "ref"), error);
}

static gboolean show_status(Request *request, GError **error)
{
    g_autoptr(Project) project = find_project(request, error);
    g_autoptr(BranchStatus) branch_status = project ? find_status(request, project, error) : NULL;
    return branch_status && reply_json(request, MHD_HTTP_OK, branch_status_to_json(branch_status));
}

static char *support_to_text(const BranchStatus *branch_status, const GPtrArray *entries)
{
    g_autoptr(GHashTable) current = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (Cell, cell, branch_status->cells)
        if (!branch_status_is_earlier(branch_status, cell))
            g_hash_table_add(current, &cell->build);
    g_autofree char *table = support_table_to_markdown(entries, current);
    if (branch_status->outdated)
        return g_strdup_printf("%s\nBuilt at commit %.7s. The latest commit, %.7s, gave no verdict.\n", table,
                               branch_status->commit, branch_status->tip);
    return g_strdup_printf("%s\nBuilt at commit %.7s.\n", table, branch_status->commit);
}

static gboolean show_support(Request *request, GError **error)
{
    g_autoptr(Project) project =
        request_check_choice(request, "format", (const char *[]){"json", "markdown", NULL}, error)
            ? find_project(request, error)
            : NULL;
    g_autoptr(BranchStatus) branch_status = project ? find_status(request, project, error) : NULL;
    if (!branch_status)
        return FALSE;
    if (!branch_status->commit)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "there is no such branch or tag with a build that gave a verdict");
    g_autoptr(GPtrArray) entries = support_table_entries(branch_status->cells);
    if (g_strcmp0(request_parameter(request, "format"), "markdown") == 0)
        return reply_text(request, "text/markdown; charset=utf-8", support_to_text(branch_status, entries));
    return reply_json(request, MHD_HTTP_OK, support_table_to_json(project->name, branch_status, entries));
}

static char *draw_badge(const char *message, const char *colour)
{
    static const char LABEL[] = "heddle";
    int label = (int)strlen(LABEL) * LETTER_WIDTH,
        text = (int)strlen(message) * LETTER_WIDTH - BADGE_MARGIN / 2;
    int left = label + 2 * BADGE_MARGIN, right = text + 2 * BADGE_MARGIN;
    return g_markup_printf_escaped(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='20' role='img'><title>%s: %s</title>"
        "<rect width='%d' height='20' fill='#444'/><rect x='%d' width='%d' height='20' fill='%s'/>"
        "<g fill='#fff' font-family='Verdana,DejaVu Sans,sans-serif' font-size='11'>"
        "<text x='%d' y='14' textLength='%d'>%s</text><text x='%d' y='14' "
        "textLength='%d'>%s</text></g></svg>\n",
        left + right, LABEL, message, left, left, right, colour, BADGE_MARGIN, label, LABEL,
        left + BADGE_MARGIN, text, message);
}

static char *badge_for(const BranchStatus *branch_status)
{
    if (branch_status->state == BUILD_PASSED)
        return draw_badge("passing", "#2e7d32");
    if (branch_status->state != BUILD_FAILED)
        return draw_badge("unknown", "#6b6b6b");
    g_autofree char *message =
        branch_status->failed
            ? g_strdup_printf("%d of %u failing", branch_status->failed, branch_status->cells->len)
            : g_strdup("failing");
    return draw_badge(message, "#c62828");
}

static gboolean show_badge(Request *request, GError **error)
{
    g_autoptr(Project) project = find_project(request, error);
    g_autoptr(BranchStatus) branch_status = project ? find_status(request, project, error) : NULL;
    return branch_status && reply_text(request, "image/svg+xml", badge_for(branch_status));
}

static gboolean show_recipe(Request *request, GError **error)
{
    g_autoptr(Project) project = find_project(request, error);
    g_autofree char *recipe = project ? branch_find_default_recipe(request->store, project->id) : NULL;
    return project && reply_json(request, MHD_HTTP_OK, json_pack("{so}", "recipe", encode_text(recipe)));
}

const Route BRANCH_ROUTES[] = {
    {"GET", API "/projects/*/branches", list_branches, ACCESS_PUBLIC, "limit cursor", 0},
    {"DELETE", API "/projects/*/branches/**", remove_branch, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/projects/*/trends", list_trends, ACCESS_PUBLIC, "branch axis.* limit cursor", 0},
    {"GET", API "/projects/*/status", show_status, ACCESS_PUBLIC, "ref", 0},
    {"GET", API "/projects/*/support", show_support, ACCESS_PUBLIC, "ref format", 0},
    {"GET", API "/projects/*/badge.svg", show_badge, ACCESS_PUBLIC, "ref", 0},
    {"GET", API "/projects/*/recipe", show_recipe, ACCESS_PUBLIC, NULL, 0},
    {0},
};
