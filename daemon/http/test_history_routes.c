#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/test_json.h"

static gboolean list_tests(Request *request, GError **error)
{
    Page page;
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_READ, error);
    if (!project || !request_page(request, &page, error) ||
        !request_check_choice(request, "flaky", (const char *[]){"true", NULL}, error))
        return FALSE;
    const char *cell = request_parameter(request, "cell");
    TestFilter filter = {request_parameter(request, "name"), request_parameter(request, "flaky") != NULL, 0};
    if (cell && !g_ascii_string_to_signed(cell, 10, 1, G_MAXINT64, &filter.cell, NULL))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "cell must be the id of a cell");
    g_autoptr(GPtrArray) tests = store_list_tests(request->store, project, &filter, &page, error);
    return tests && reply_page(request, tests, &page, (Encoder)test_statistics_to_json);
}

static gboolean list_test_runs(Request *request, GError **error)
{
    Page page;
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_READ, error);
    if (!project || !request_page(request, &page, error))
        return FALSE;
    gint64 test = request_id(request, 1);
    g_autoptr(GPtrArray) runs = store_list_test_runs(request->store, project->id, test, &page, error);
    return runs && reply_page(request, runs, &page, (Encoder)test_run_to_json);
}

const Route TEST_HISTORY_ROUTES[] = {
    {"GET", API "/projects/*/tests", list_tests, ACCESS_PUBLIC, "name flaky cell limit cursor", 0},
    {"GET", API "/projects/*/tests/*/runs", list_test_runs, ACCESS_PUBLIC, "limit cursor", 0},
    {0},
};
