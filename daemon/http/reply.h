/* Makes a handler's reply. These functions return TRUE, so that a call can be the handler's last
 * statement. */
#pragma once

#include "daemon/http/request.h"

/* Takes ownership of the response. */
gboolean reply_with(Request *request, unsigned status, const char *content_type,
                    struct MHD_Response *response);
/* Takes ownership of the document. */
gboolean reply_json(Request *request, unsigned status, json_t *json);
/* Takes ownership of the text. */
gboolean reply_text(Request *request, const char *content_type, char *text);
gboolean reply_nothing(Request *request);
/* A page from the store, as {"items", "next"}. Each item's JSON must have its "id". */
gboolean reply_page(Request *request, const GPtrArray *items, const Page *page, Encoder encode);

typedef GPtrArray *ProjectLister(Store *store, gint64 project, const Page *page, GError **error);
/* Replies with a page of `list` for the project in the route's first argument. The request must have `scope`
 * on that project. */
gboolean reply_project_list(Request *request, TokenScope scope, ProjectLister *list, Encoder encode,
                            GError **error);

/* An RFC 9457 problem document. */
gboolean reply_problem(Request *request, unsigned status, const char *detail);

/* What reply_problem and reply_page send. */
json_t *problem_to_json(unsigned status, const char *detail);
json_t *page_to_json(const GPtrArray *items, const Page *page, Encoder encode);

/* Adds a header. Call it after one of the functions above has made the reply. */
void reply_header(Request *request, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
