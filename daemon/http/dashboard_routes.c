/* Serves the dashboard's files. */
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"

#include <gio/gio.h>

static const struct {
    const char *suffix;
    const char *type;
} CONTENT_TYPES[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

/* Allows nothing inline, nothing from another host, and no way for a script to turn text into markup. */
#define DASHBOARD_POLICY                                                                                   \
    "default-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'; form-action 'none'; " \
    "require-trusted-types-for 'script'; trusted-types 'none'"

/* A browser keeps the file, but asks each time whether an upgrade has changed it. */
static gboolean send_file(Request *request, GBytes *file, const char *type)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    const char *kept = request_header(request, "If-None-Match");
    reply_with(request, kept && strstr(kept, hash) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, type,
               MHD_create_response_from_buffer(g_bytes_get_size(file), (void *)g_bytes_get_data(file, NULL),
                                               MHD_RESPMEM_PERSISTENT));
    reply_header(request, "ETag", "\"%s\"", hash);
    reply_header(request, "Cache-Control", "no-cache");
    reply_header(request, "Content-Security-Policy", DASHBOARD_POLICY);
    return TRUE;
}

static gboolean send_embedded(Request *request, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat("/heddle/web/", name, NULL);
    g_autoptr(GBytes) file = g_resources_lookup_data(path, 0, NULL);
    for (gsize i = 0; file && i < G_N_ELEMENTS(CONTENT_TYPES); i++)
        if (g_str_has_suffix(name, CONTENT_TYPES[i].suffix))
            return send_file(request, file, CONTENT_TYPES[i].type);
    return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "there is no such file");
}

static gboolean send_index(Request *request, GError **error)
{
    return send_embedded(request, "index.html", error);
}

static gboolean send_asset(Request *request, GError **error)
{
    return send_embedded(request, request->arguments[0], error);
}

const Route DASHBOARD_ROUTES[] = {
    {"GET", "/", send_index, ACCESS_PUBLIC, "*", 0},
    {"GET", "/web/**", send_asset, ACCESS_PUBLIC, NULL, 0},
    {0},
};
