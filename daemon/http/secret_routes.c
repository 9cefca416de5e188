/* Routes for a project's secrets. No route returns a secret's value. */
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/change_project.h"
#include "daemon/store/secrets.h"
#include "matrix/model/secret_mask.h"

static json_t *secret_to_json(const SecretInfo *secret)
{
    return json_pack("{sI so so}", "id", (json_int_t)secret->id, "name", encode_text(secret->name),
                     "updated_at", encode_time(secret->updated_at));
}

static gboolean list_secrets(Request *request, GError **error)
{
    return reply_project_list(request, SCOPE_ADMIN, store_list_secrets, (Encoder)secret_to_json, error);
}

static gboolean set_secret(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"value", JSON_STRING, TRUE}, {0}};
    const char *name = request->arguments[1];
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    g_autoptr(json_t) body = project ? request_object(request, FIELDS, error) : NULL;
    if (!body || !recipe_check_secret_name(name, error))
        return FALSE;
    const char *value = peek_text(body, "value");
    if (strlen(value) < SECRET_MIN_BYTES || strlen(value) > SECRET_MAX_BYTES)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "a secret has from %d bytes, below which it cannot be masked in logs, to %d KiB",
                           SECRET_MIN_BYTES, SECRET_MAX_BYTES / 1024);
    return project_set_secret(request->store, project->id, name, value, error) && reply_nothing(request);
}

static gboolean remove_secret(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    return project && store_remove_secret(request->store, project->id, request->arguments[1], error) &&
           reply_nothing(request);
}

const Route SECRET_ROUTES[] = {
    {"GET", API "/projects/*/secrets", list_secrets, ACCESS_TOKEN, "limit cursor", 0},
    {"PUT", API "/projects/*/secrets/*", set_secret, ACCESS_TOKEN, NULL, 0},
    {"DELETE", API "/projects/*/secrets/*", remove_secret, ACCESS_TOKEN, NULL, 0},
    {0},
};
