/* Calls the daemon that $HEDDLE_URL names with $HEDDLE_TOKEN or, without them, the one of this home. */
#pragma once

#include "matrix/model/json_codec.h"

/* What a running daemon leaves in its home. */
#define ADMIN_TOKEN_FILE "admin.token"
#define DAEMON_URL_FILE "daemon.url"

/* Where the daemon is, with no final slash. The caller frees it. */
char *api_client_url(GError **error);

/* The path lies under /api/v1/, and is already escaped. `body` may be NULL. Returns the answer, which is
 * JSON's null if there is none and a string if it is Markdown; a problem document becomes the error. */
json_t *api_client_call(const char *method, const json_t *body, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The items of every page of a list, as {"items": [...]}. `path` may end in a query. */
json_t *api_client_list(const char *path, GError **error);

/* Gets the item of a list again and again, until `is_over` says so of it, and returns it. */
json_t *api_client_await(const char *list, gint64 id,
                         gboolean (*is_over)(const json_t *item, gpointer context), gpointer context,
                         GError **error);

/* "LIST/NAME" with the name escaped, and then the rest. */
GString *api_client_path(const char *list, const char *name, const char *rest);
/* Adds to the path's query, unless the value is NULL. */
void api_client_add_parameter(GString *path, const char *name, const char *value);

/* Deletes the item of a list that has this name. */
gboolean api_client_delete(const char *list, const char *name, GError **error);

/* The text, fit for a place in a path or query. The caller frees it. */
char *api_client_escape(const char *text);
