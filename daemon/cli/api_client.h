/* Calls the daemon's HTTP API. The address and token are $HEDDLE_URL and $HEDDLE_TOKEN, or else those of the
 * daemon in this home. */
#pragma once

#include "matrix/model/json_codec.h"

/* Files that a running daemon writes in its home. */
#define ADMIN_TOKEN_FILE "admin.token"
#define DAEMON_URL_FILE "daemon.url"

/* The daemon's address, with no final slash. The caller frees it. */
char *api_client_url(GError **error);

/* The path is relative to /api/v1/, and is already escaped. `body` may be NULL. Returns the reply: JSON's
 * null for an empty reply, and a string for Markdown. A problem document becomes the error. */
json_t *api_client_call(const char *method, const json_t *body, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The items of every page of a list, as {"items": [...]}. `path` may end in a query. */
json_t *api_client_list(const char *path, GError **error);

/* Polls LIST/ID until `is_over` returns TRUE for the item, and returns the item. */
json_t *api_client_await(const char *list, gint64 id,
                         gboolean (*is_over)(const json_t *item, gpointer context), gpointer context,
                         GError **error);

/* Returns "LIST/NAME" with the name escaped, followed by `rest`. */
GString *api_client_path(const char *list, const char *name, const char *rest);
/* Adds to the path's query, unless the value is NULL. */
void api_client_add_parameter(GString *path, const char *name, const char *value);

/* Deletes LIST/NAME. */
gboolean api_client_delete(const char *list, const char *name, GError **error);

/* Escapes the text for use in a path or a query. The caller frees the result. */
char *api_client_escape(const char *text);
