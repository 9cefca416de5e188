#include "daemon/cli/api_client.h"

#include "daemon/config/config.h"
#include "matrix/model/error.h"
#include "runners/checkout/credentials.h"

#include <curl/curl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

#define TIMEOUT_SECONDS 120L
#define POLL_EVERY_MS 250
/* A restarted daemon goes on with its work, so a waiting command tolerates this many failed polls in a
 * row. */
#define MAX_MISSED_POLLS 240

static char *read_line_in(const char *home, const char *name)
{
    g_autofree char *path = g_build_filename(home, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static char *from_environment(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? g_strstrip(g_strdup(value)) : NULL;
}

static gboolean find_daemon(char **url, char **token, GError **error)
{
    g_autoptr(Config) config = config_load(NULL, error);
    if (!config)
        return FALSE;
    g_autofree char *local = read_line_in(config->home, DAEMON_URL_FILE);
    if (!(*url = from_environment("HEDDLE_URL")) && !(*url = g_strdup(local)))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "no daemon runs in %s; start one with `heddle serve`, or set HEDDLE_URL",
                           config->home);
    if (g_str_has_suffix(*url, "/"))
        (*url)[strlen(*url) - 1] = '\0';
    /* The admin token is sent only to the daemon of the same home. */
    if (!(*token = from_environment("HEDDLE_TOKEN")) && g_strcmp0(*url, local) == 0)
        *token = read_line_in(config->home, ADMIN_TOKEN_FILE);
    return !*token || !strpbrk(*token, "\r\n") ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "HEDDLE_TOKEN has several lines");
}

char *api_client_url(GError **error)
{
    g_autofree char *url = NULL, *token = NULL;
    return find_daemon(&url, &token, error) ? g_steal_pointer(&url) : NULL;
}

static size_t collect(const char *data, size_t size, size_t count, void *reply)
{
    g_string_append_len(reply, data, (gssize)(size * count));
    return size * count;
}

static json_t *parse_reply(const char *url, long status, const GString *reply, GError **error)
{
    g_autoptr(json_t) json = status == 204 ? json_null() : json_loadb(reply->str, reply->len, 0, NULL);
    const char *detail = peek_text(json, "detail");
    if (json && status >= 200 && status < 300)
        return g_steal_pointer(&json);
    if (!detail)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s answered with status %ld, and not as Heddle does",
                    url, status);
    else if (status == 401)
        heddle_fail(error, HEDDLE_ERROR_NO_TOKEN,
                    "the daemon needs a valid token for this; set HEDDLE_TOKEN");
    else
        heddle_fail(error,
                    status == 404  ? HEDDLE_ERROR_NOT_FOUND
                    : status < 500 ? HEDDLE_ERROR_USAGE
                                   : HEDDLE_ERROR_UNAVAILABLE,
                    "%s", detail);
    return NULL;
}

json_t *api_client_call(const char *method, const json_t *body, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *base = NULL, *token = NULL;
    if (!find_daemon(&base, &token, error))
        return NULL;

    g_autofree char *url = g_strconcat(base, "/api/v1/", path, NULL);
    g_autofree char *text = body ? encode_document(body) : NULL;
    g_autoptr(GString) reply = g_string_new(NULL);
    g_autoptr(CURL) curl = curl_easy_init();
    struct curl_slist json_type = {"Content-Type: application/json", NULL};
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (g_str_has_prefix(base, "http://127."))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (credentials_ca_file())
        curl_easy_setopt(curl, CURLOPT_CAINFO, credentials_ca_file());
    if (text) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, text);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &json_type);
    }
    CURLcode result = curl_easy_perform(curl);
    if (result != CURLE_OK) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "cannot reach the daemon at %s: %s; is `heddle serve` running?", base,
                    curl_easy_strerror(result));
        return NULL;
    }
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    const char *type = NULL;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    if (status == 200 && type && g_str_has_prefix(type, "text/markdown"))
        return encode_text(reply->str);
    return parse_reply(base, status, reply, error);
}

json_t *api_client_list(const char *path, GError **error)
{
    g_autoptr(json_t) all = json_pack("{s[]}", "items");
    g_autofree char *cursor = g_strdup("");
    while (cursor) {
        g_autoptr(json_t) page =
            api_client_call("GET", NULL, error, "%s%ccursor=%s", path, strchr(path, '?') ? '&' : '?', cursor);
        if (!page)
            return NULL;
        json_array_extend(json_object_get(all, "items"), json_object_get(page, "items"));
        g_free(cursor);
        cursor = peek_text(page, "next") ? api_client_escape(peek_text(page, "next")) : NULL;
    }
    return g_steal_pointer(&all);
}

json_t *api_client_await(const char *list, gint64 id,
                         gboolean (*is_over)(const json_t *item, gpointer context), gpointer context,
                         GError **error)
{
    for (int missed = 0;; g_usleep(POLL_EVERY_MS * G_TIME_SPAN_MILLISECOND)) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(json_t) item = api_client_call("GET", NULL, &problem, "%s/%" G_GINT64_FORMAT, list, id);
        if (!item && heddle_error_code(problem) == HEDDLE_ERROR_UNAVAILABLE && ++missed < MAX_MISSED_POLLS)
            continue;
        if (!item) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
        missed = 0;
        if (is_over(item, context))
            return g_steal_pointer(&item);
    }
}

GString *api_client_path(const char *list, const char *name, const char *rest)
{
    GString *path = g_string_append_c(g_string_new(list), '/');
    return g_string_append(g_string_append_uri_escaped(path, name, NULL, FALSE), rest);
}

void api_client_add_parameter(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_c(path, strchr(path->str, '?') ? '&' : '?');
    g_string_append_uri_escaped(path, name, NULL, FALSE);
    g_string_append_uri_escaped(g_string_append_c(path, '='), value, NULL, FALSE);
}

gboolean api_client_delete(const char *list, const char *name, GError **error)
{
    g_autofree char *escaped = api_client_escape(name);
    g_autoptr(json_t) nothing = api_client_call("DELETE", NULL, error, "%s/%s", list, escaped);
    return nothing != NULL;
}

char *api_client_escape(const char *text)
{
    return g_uri_escape_string(text, NULL, FALSE);
}
