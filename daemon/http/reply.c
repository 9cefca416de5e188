#include "daemon/http/reply.h"

gboolean reply_with(Request *request, unsigned status, const char *content_type,
                    struct MHD_Response *response)
{
    request->status = status;
    request->response = response;
    if (content_type)
        reply_header(request, "Content-Type", "%s", content_type);
    return TRUE;
}

static gboolean reply_document(Request *request, unsigned status, const char *content_type, json_t *json)
{
    char *text = encode_document(json);
    json_decref(json);
    return reply_with(request, status, content_type,
                      MHD_create_response_from_buffer_with_free_callback(strlen(text), text, g_free));
}

gboolean reply_json(Request *request, unsigned status, json_t *json)
{
    return reply_document(request, status, "application/json", json);
}

gboolean reply_text(Request *request, const char *content_type, char *text)
{
    return reply_with(request, MHD_HTTP_OK, content_type,
                      MHD_create_response_from_buffer_with_free_callback(strlen(text), text, g_free));
}

gboolean reply_nothing(Request *request)
{
    return reply_with(request, MHD_HTTP_NO_CONTENT, NULL,
                      MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

json_t *page_to_json(const GPtrArray *items, const Page *page, Encoder encode)
{
    json_t *list = encode_list(items, encode);
    g_autofree char *next = NULL;
    if (json_array_remove(list, page->limit) == 0)
        next =
            g_strdup_printf("%" G_GINT64_FORMAT, decode_integer(json_array_get(list, page->limit - 1), "id"));
    return json_pack("{so ss?}", "items", list, "next", next);
}

gboolean reply_page(Request *request, const GPtrArray *items, const Page *page, Encoder encode)
{
    return reply_json(request, MHD_HTTP_OK, page_to_json(items, page, encode));
}

gboolean reply_project_list(Request *request, TokenScope scope, ProjectLister *list, Encoder encode,
                            GError **error)
{
    Page page;
    g_autoptr(Project) project = request_project(request, request->arguments[0], scope, error);
    g_autoptr(GPtrArray) items = project && request_page(request, &page, error)
                                     ? list(request->store, project->id, &page, error)
                                     : NULL;
    return items && reply_page(request, items, &page, encode);
}

json_t *problem_to_json(unsigned status, const char *detail)
{
    return json_pack("{ss ss si so}", "type", "about:blank", "title", MHD_get_reason_phrase_for(status),
                     "status", status, "detail", encode_text(detail));
}

gboolean reply_problem(Request *request, unsigned status, const char *detail)
{
    reply_document(request, status, "application/problem+json", problem_to_json(status, detail));
    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer");
    return TRUE;
}

void reply_header(Request *request, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    MHD_add_response_header(request->response, name, value);
}
