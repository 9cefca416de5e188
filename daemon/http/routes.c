#include "daemon/http/routes.h"

#include "daemon/http/reply.h"

static const Route *const TABLES[] = {
    BUILD_ROUTES,     CELL_ROUTES,    KERNEL_ROUTES,       KERNEL_HISTORY_ROUTES,
    BENCHMARK_ROUTES, PROJECT_ROUTES, TOKEN_ROUTES,        REGRESSION_ROUTES,
    SIGNATURE_ROUTES, BRANCH_ROUTES,  EVENT_ROUTES,        DAEMON_INFO_ROUTES,
    DASHBOARD_ROUTES, GPU_ROUTES,     TEST_HISTORY_ROUTES, SESSION_ROUTES,
    WEBHOOK_ROUTES,   OUTBOX_ROUTES,  SECRET_ROUTES,
};

/* NULL unless it is UTF-8 with no NUL. */
static char *unescape(const char *text, gsize length)
{
    g_autofree char *plain = g_uri_unescape_segment(text, text + length, NULL);
    return plain && g_utf8_validate(plain, -1, NULL) ? g_steal_pointer(&plain) : NULL;
}

/* Returns the parts of the path that the stars match, or NULL if the path does not match. */
static GStrv match_path(const char *pattern, const char *path)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (; *pattern; pattern++) {
        if (*pattern != '*') {
            if (*pattern != *path++)
                return NULL;
            continue;
        }
        gboolean rest = pattern[1] == '*';
        gsize length = strcspn(path, rest ? "" : "/");
        g_autofree char *argument = length ? unescape(path, length) : NULL;
        if (!argument)
            return NULL;
        g_strv_builder_add(arguments, argument);
        path += length;
        pattern += rest;
    }
    return *path ? NULL : g_strv_builder_end(arguments);
}

static gboolean knows_parameter(const Route *route, const char *name)
{
    g_auto(GStrv) known = g_strsplit(route->parameters ? route->parameters : "", " ", 0);
    for (GStrv pattern = known; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return TRUE;
    return FALSE;
}

static enum MHD_Result take_parameter(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *key,
                                      const char *value)
{
    Request *request = context;
    g_autofree char *name = unescape(key, strlen(key));
    g_autofree char *text = value ? unescape(value, strlen(value)) : g_strdup("");
    g_autofree char *complaint = NULL;
    if (!name || !text)
        complaint = g_strdup("the query is not escaped UTF-8");
    else if (!knows_parameter(request->route, name))
        complaint = g_strdup_printf("unknown parameter \"%s\"; this route takes: %s", name,
                                    request->route->parameters ? request->route->parameters : "none");
    else if (g_hash_table_contains(request->query, name))
        complaint = g_strdup_printf("the parameter \"%s\" is given twice", name);
    else if (*text) /* a form sends an unused filter as an empty value */
        g_hash_table_insert(request->query, g_steal_pointer(&name), g_steal_pointer(&text));
    if (complaint)
        reply_problem(request, MHD_HTTP_BAD_REQUEST, complaint);
    return complaint ? MHD_NO : MHD_YES;
}

gboolean routes_match(Request *request, const char *method, const char *path)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        for (const Route *route = TABLES[i]; route->method; route++) {
            g_auto(GStrv) arguments = match_path(route->path, path);
            if (!arguments)
                continue;
            if (!g_str_equal(route->method, g_str_equal(method, "HEAD") ? "GET" : method)) {
                g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
                continue;
            }
            request->route = route;
            request->arguments = g_steal_pointer(&arguments);
            MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, take_parameter, request);
            return !request->response;
        }
    }
    if (allowed->len == 0)
        return !reply_problem(request, MHD_HTTP_NOT_FOUND, "there is no such route");
    reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED,
                  "this route takes another method; see the Allow header");
    reply_header(request, "Allow", "%s", allowed->str);
    return FALSE;
}
