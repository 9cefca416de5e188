/* The admin of one project manages that project's tokens, and sees no others. */
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/token_json.h"

static gboolean allow_some_admin(const Request *request, GError **error)
{
    return request_allow(request, SCOPE_ADMIN, request->token->project_id, error);
}

static gboolean add_token(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {
        {"name", JSON_STRING, TRUE}, {"scope", JSON_STRING, TRUE}, {"project", JSON_STRING, FALSE}, {0}};
    g_autoptr(json_t) body = allow_some_admin(request, error) ? request_object(request, FIELDS, error) : NULL;
    if (!body || !request_check_name(peek_text(body, "name"), error))
        return FALSE;
    int scope = decode_name(SCOPE_NAMES, peek_text(body, "scope"), -1);
    if (scope < 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "the scope is read, trigger or admin");

    g_autoptr(Token) token = g_new(Token, 1);
    *token =
        (Token){.name = decode_text(body, "name"), .scope = scope, .project = decode_text(body, "project")};
    g_autoptr(Project) project =
        token->project ? request_project(request, token->project, SCOPE_ADMIN, error) : NULL;
    if (token->project ? !project : !request_allow(request, SCOPE_ADMIN, 0, error))
        return FALSE;
    token->project_id = project ? project->id : 0;

    g_autofree char *secret = token_make_secret();
    if (!store_add_token(request->store, token, secret, error))
        return FALSE;
    json_t *json = token_to_json(token);
    json_object_set_new(json, "token", json_string(secret));
    return reply_json(request, MHD_HTTP_CREATED, json);
}

static gboolean revoke_token(Request *request, GError **error)
{
    if (!allow_some_admin(request, error))
        return FALSE;
    if (g_str_equal(request->arguments[0], ADMIN_TOKEN_NAME))
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT,
                           "to replace this token, delete admin.token and restart the daemon");
    return store_revoke_token(request->store, request->arguments[0], request->token->project_id, error) &&
           reply_nothing(request);
}

static gboolean list_tokens(Request *request, GError **error)
{
    Page page;
    if (!allow_some_admin(request, error) || !request_page(request, &page, error))
        return FALSE;
    g_autoptr(GPtrArray) tokens = store_list_tokens(request->store, request->token->project_id, &page, error);
    return tokens && reply_page(request, tokens, &page, (Encoder)token_to_json);
}

const Route TOKEN_ROUTES[] = {
    {"GET", API "/tokens", list_tokens, ACCESS_TOKEN, "limit cursor", 0},
    {"POST", API "/tokens", add_token, ACCESS_TOKEN, NULL, 0},
    {"DELETE", API "/tokens/*", revoke_token, ACCESS_TOKEN, NULL, 0},
    {0},
};
