#include "daemon/http/session.h"

#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/token_json.h"
#include "daemon/store/sessions.h"

/* A page of another origin can send a header of its choosing only if we allow it, and we never do. SameSite
 * alone would trust every other port and subdomain. */
#define DASHBOARD_HEADER "X-Heddle-Dashboard"

/* Browsers do not separate cookies by port, so two daemons on one machine need different cookie names. */
static char *cookie_name(const Request *request)
{
    const char *host = request_header(request, "Host");
    return g_strdup_printf("heddle_%08x", g_str_hash(host ? host : ""));
}

static const char *cookie_of(const Request *request)
{
    g_autofree char *name = cookie_name(request);
    return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, name);
}

/* The cookie has no Path, so the browser uses the API's path, including any prefix that a proxy adds. */
static void set_cookie(Request *request, const char *secret, int days)
{
    g_autofree char *name = cookie_name(request);
    const char *origin = request_header(request, "Origin");
    reply_header(request, "Set-Cookie", "%s=%s; Max-Age=%d; HttpOnly; SameSite=Strict%s", name, secret,
                 days * 24 * 60 * 60, origin && g_str_has_prefix(origin, "https:") ? "; Secure" : "");
}

static gboolean check_from_dashboard(const Request *request, GError **error)
{
    return request_header(request, DASHBOARD_HEADER) ||
           heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                       "a browser's session can be used or begun only with the header " DASHBOARD_HEADER);
}

gboolean session_authenticate(Request *request, GError **error)
{
    const char *secret = cookie_of(request);
    if (!secret)
        return TRUE;
    if (!g_str_equal(request->route->method, "GET") && !check_from_dashboard(request, error))
        return FALSE;
    g_autoptr(GError) problem = NULL;
    request->token = store_use_session(request->store, SESSION_COOKIE, secret, &problem);
    if (request->token || heddle_error_code(problem) == HEDDLE_ERROR_NO_TOKEN)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&problem));
    return FALSE;
}

char *session_make_link(Store *store, const char *url, const char *token_secret, GError **error)
{
    g_autoptr(Token) token = store_find_token(store, token_secret, error);
    g_autofree char *code = token ? store_add_session(store, SESSION_LINK, token->id, error) : NULL;
    return code ? g_strconcat(url, SIGN_IN_PATH, code, NULL) : NULL;
}

static gboolean reply_session(Request *request, unsigned status, const Token *token)
{
    return reply_json(request, status, json_pack("{so?}", "token", token ? token_to_json(token) : NULL));
}

static gboolean show_session(Request *request, G_GNUC_UNUSED GError **error)
{
    return reply_session(request, MHD_HTTP_OK, request->token);
}

static gboolean drop_session(const Request *request, GError **error)
{
    const char *secret = cookie_of(request);
    return !secret || store_remove_session(request->store, secret, error);
}

static Token *find_claimed_token(const Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"token", JSON_STRING, FALSE}, {"code", JSON_STRING, FALSE}, {0}};
    g_autoptr(json_t) body = request_object(request, FIELDS, error);
    if (!body)
        return NULL;
    g_autofree char *secret = decode_text(body, "token");
    const char *code = peek_text(body, "code");
    if (!secret == !code) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "give either \"token\" or \"code\"");
        return NULL;
    }
    return code ? store_use_session(request->store, SESSION_LINK, code, error)
                : store_find_token(request->store, g_strstrip(secret), error);
}

static gboolean sign_in(Request *request, GError **error)
{
    g_autoptr(Token) token = check_from_dashboard(request, error) ? find_claimed_token(request, error) : NULL;
    g_autofree char *secret = token && drop_session(request, error)
                                  ? store_add_session(request->store, SESSION_COOKIE, token->id, error)
                                  : NULL;
    if (!secret)
        return FALSE;
    reply_session(request, MHD_HTTP_CREATED, token);
    set_cookie(request, secret, SESSION_DAYS);
    return TRUE;
}

static gboolean sign_out(Request *request, GError **error)
{
    if (!check_from_dashboard(request, error) || !drop_session(request, error))
        return FALSE;
    reply_nothing(request);
    set_cookie(request, "", 0);
    return TRUE;
}

static gboolean add_code(Request *request, GError **error)
{
    g_autofree char *code = store_add_session(request->store, SESSION_LINK, request->token->id, error);
    return code && reply_json(request, MHD_HTTP_CREATED, json_pack("{ss}", "code", code));
}

const Route SESSION_ROUTES[] = {
    {"GET", API "/session", show_session, ACCESS_PUBLIC, NULL, 0},
    {"POST", API "/session", sign_in, ACCESS_PUBLIC, NULL, 0},
    {"DELETE", API "/session", sign_out, ACCESS_PUBLIC, NULL, 0},
    {"POST", API "/session/codes", add_code, ACCESS_TOKEN, NULL, 0},
    {0},
};
