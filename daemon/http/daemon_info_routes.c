/* Routes about the daemon itself: health, metrics, toolchains and the OpenAPI document. */
#include "daemon/http/metrics.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/toolchain_query.h"

#include <gio/gio.h>

static gboolean send_openapi(Request *request, GError **error)
{
    g_autoptr(GBytes) file = g_resources_lookup_data("/heddle/daemon/http/openapi.json", 0, error);
    return file && reply_text(request, "application/json", g_strdup(g_bytes_get_data(file, NULL)));
}

static gboolean list_toolchains(Request *request, GError **error)
{
    json_t *toolchains = toolchain_query_list(request->shared->config, error);
    if (!toolchains)
        return FALSE;
    /* Only an admin of the whole daemon may see the machine's folders, and what other projects use. */
    if (!request_allow(request, SCOPE_ADMIN, 0, NULL)) {
        size_t i;
        json_t *toolchain;
        json_array_foreach (json_object_get(toolchains, "items"), i, toolchain)
            json_object_set_new(toolchain, "root", json_null());
        const char *name;
        json_t *list;
        json_object_foreach (toolchains, name, list)
            if (!g_str_equal(name, "items"))
                json_array_clear(list);
    }
    json_object_set_new(toolchains, "next", json_null());
    return reply_json(request, MHD_HTTP_OK, toolchains);
}

static gboolean show_health(Request *request, G_GNUC_UNUSED GError **error)
{
    g_autofree char *pause = scheduler_explain_pause(request->shared->scheduler);
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{ss ss ss*}", "status", pause ? "paused" : "ok", "version", HEDDLE_VERSION,
                                "reason", pause));
}

const Route DAEMON_INFO_ROUTES[] = {
    {"GET", API "/openapi.json", send_openapi, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/toolchains", list_toolchains, ACCESS_TOKEN, NULL, 0},
    {"GET", "/healthz", show_health, ACCESS_PUBLIC, NULL, 0},
    {"GET", "/metrics", metrics_show, ACCESS_PUBLIC, NULL, 0},
    {0},
};
