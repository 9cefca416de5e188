/* How a handler answers. Each of these returns TRUE, so that it can be the handler's last statement. */
#pragma once

#include "daemon/http/request.h"

/* Takes over the response. */
gboolean reply_with(Request *request, unsigned status, const char *content_type,
                    struct MHD_Response *response);
/* Takes over the document. */
gboolean reply_json(Request *request, unsigned status, json_t *json);
/* Takes over the text. */
gboolean reply_text(Request *request, const char *content_type, char *text);
gboolean reply_nothing(Request *request);
/* A page from the store, as {"items", "next"}. Each item's JSON must have its "id". */
gboolean reply_page(Request *request, const GPtrArray *items, const Page *page, Encoder encode);
/* The same for a page of json_t, which it takes over. NULL, with the error set, gives FALSE and no reply. */
gboolean reply_list(Request *request, GPtrArray *items, const Page *page);

typedef GPtrArray *ProjectLister(Store *store, gint64 project, const Page *page, GError **error);
/* A page of a list of the project that the first argument names, if the request has this scope on it. */
gboolean reply_project_list(Request *request, TokenScope scope, ProjectLister *list, Encoder encode,
                            GError **error);

/* An RFC 9457 problem document. */
gboolean reply_problem(Request *request, unsigned status, const char *detail);

/* What reply_problem and reply_page send. */
json_t *problem_to_json(unsigned status, const char *detail);
json_t *page_to_json(const GPtrArray *items, const Page *page, Encoder encode);

/* After one of the above. */
void reply_header(Request *request, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
