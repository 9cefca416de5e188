#include "runners/checkout/url.h"

#include <string.h>

#include "matrix/model/error.h"
#include "runners/checkout/checkout.h"

#define URL_MAX_BYTES 2048
#define SSH_PORT 22
#define USER_AND_HOST "(?:([^@:/[]+)@)?(\\w[\\w.-]*)"

typedef struct {
    const char *prefix;
    Transport transport;
    int port;
} UrlScheme;

static const UrlScheme SCHEMES[] = {
    {"https://", TRANSPORT_HTTPS, 443},  {"http://", TRANSPORT_HTTP, 80},
    {"ssh://", TRANSPORT_SSH, SSH_PORT}, {"git+ssh://", TRANSPORT_SSH, SSH_PORT},
    {"git://", TRANSPORT_GIT, 9418},
};

static const UrlScheme *scheme_of(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SCHEMES); i++)
        if (g_str_has_prefix(text, SCHEMES[i].prefix))
            return &SCHEMES[i];
    return NULL;
}

/* Finds the '@' that ends the user and password. In an invalid URL they may hold a slash, so there the last
 * '@' counts. */
static const char *end_of_login(const char *url, const char *authority)
{
    gsize length = g_uri_is_valid(url, G_URI_FLAGS_NONE, NULL) ? strcspn(authority, "/") : strlen(authority);
    return memrchr(authority, '@', length);
}

char *checkout_public_url(const char *url)
{
    const char *separator = strstr(url, "://");
    const char *authority = separator ? separator + strlen("://") : NULL;
    const char *at = authority ? end_of_login(url, authority) : NULL;
    if (!at)
        return g_strdup(url);

    /* Over HTTP the user's name is often the token itself. */
    const UrlScheme *scheme = scheme_of(url);
    if (!scheme || scheme->transport != TRANSPORT_SSH)
        return g_strdup_printf("%.*s%s", (int)(authority - url), url, at + 1);
    return g_strdup_printf("%.*s%s", (int)(authority - url + strcspn(authority, ":@")), url, at);
}

static gboolean refuse(const char *text, const char *cause, GError **error)
{
    g_autofree char *shown = checkout_public_url(text);
    /* A query may hold a token. */
    g_autofree char *escaped = g_strescape(g_strdelimit(shown, "?", '\0'), NULL);
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "\"%s\" is not the address of a repository: %s", escaped,
                       cause);
}

static gboolean parse_with_scheme(RepoUrl *url, const char *text, GError **error)
{
    const UrlScheme *scheme = scheme_of(text);
    if (!scheme)
        return refuse(text, "use https://, http://, ssh://, git://, user@host:path or a path", error);

    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!uri || !*g_uri_get_host(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return refuse(text,
                      "write it as scheme://host[:port]/path, with any of / ? # @ % in a password "
                      "percent-encoded",
                      error);

    url->transport = scheme->transport;
    url->text = checkout_public_url(text);
    url->host = g_ascii_strdown(g_uri_get_host(uri), -1);
    url->port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : scheme->port;
    url->user = g_strdup(g_uri_get_user(uri));
    url->password = g_strdup(g_uri_get_password(uri));
    url->path_at = strlen(scheme->prefix) + strcspn(url->text + strlen(scheme->prefix), "/");
    return TRUE;
}

/* user@host:path or [user@host:port]:path, with or without the user. */
static gboolean parse_like_scp(RepoUrl *url, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?|\\[" USER_AND_HOST ":(\\d{1,5})\\]|" USER_AND_HOST "()):([^:@-][^@]*)$", text, 0, 0);
    if (g_strv_length(parts) == 1)
        /* The text is left out, since it may be user:password@host. */
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "that is not the address of a repository: write it as https://host/path or "
                           "user@host:path, and put ./ before a path that has a colon");

    url->transport = TRANSPORT_SSH;
    url->text = g_strdup(text);
    url->user = *parts[1] ? g_strdup(parts[1]) : NULL;
    url->host = g_ascii_strdown(parts[2], -1);
    url->port = *parts[3] ? (int)g_ascii_strtoll(parts[3], NULL, 10) : SSH_PORT;
    url->path_at = strlen(text) - strlen(parts[4]);
    return TRUE;
}

static gboolean parse(RepoUrl *url, const char *text, GError **error)
{
    if (!*text)
        return refuse(text, "give a URL or a path", error);
    if (strlen(text) > URL_MAX_BYTES)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "the address of a repository may have at most %d bytes",
                           URL_MAX_BYTES);
    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            return refuse(text, "remove the control character", error);

    if (g_str_has_prefix(text, "file://")) {
        g_autofree char *path = g_filename_from_uri(text, NULL, NULL);
        url->text = path ? g_canonicalize_filename(path, NULL) : NULL;
        return path || refuse(text, "write it as file:///absolute/path", error);
    }
    if (text[strcspn(text, ":/")] != ':') {
        url->text = g_canonicalize_filename(text, NULL);
        return TRUE;
    }
    if (!(strstr(text, "://") ? parse_with_scheme : parse_like_scp)(url, text, error))
        return FALSE;
    /* libgit2 hands the path to the server's shell between quotes, and escapes nothing. */
    if (url->transport == TRANSPORT_SSH && (strchr(url->text, '\'') || strstr(url->text, "%27")))
        return refuse(text, "a path over SSH cannot hold a quote", error);
    return TRUE;
}

RepoUrl *repo_url_parse(const char *text, GError **error)
{
    g_autoptr(RepoUrl) url = g_new0(RepoUrl, 1);
    g_autofree char *pasted = g_strstrip(g_strdup(text));
    return parse(url, pasted, error) ? g_steal_pointer(&url) : NULL;
}

void repo_url_free(RepoUrl *url)
{
    if (!url)
        return;
    g_free(url->text);
    g_free(url->host);
    g_free(url->user);
    g_free(url->password);
    g_free(url);
}

RepoUrl *repo_url_resolve(const RepoUrl *base, const char *text, GError **error)
{
    if (!g_str_has_prefix(text, "./") && !g_str_has_prefix(text, "../"))
        return repo_url_parse(text, error);

    const char *base_path = base->text + base->path_at;
    g_autofree char *from = g_strconcat(*base_path == '/' ? "" : "/", base_path, NULL);
    g_autofree char *path = g_canonicalize_filename(text, from);
    gboolean from_home = *base_path && *base_path != '/';
    g_autofree char *joined =
        g_strdup_printf("%.*s%s", (int)base->path_at, base->text, from_home ? path + 1 : path);
    return repo_url_parse(joined, error);
}

gboolean repo_url_has_usual_port(const RepoUrl *url)
{
    static const int PORTS[] = {
        [TRANSPORT_HTTP] = 80, [TRANSPORT_HTTPS] = 443, [TRANSPORT_SSH] = 22, [TRANSPORT_GIT] = 9418};
    return url->port == PORTS[url->transport];
}

gboolean repo_url_is_own_host(const RepoUrl *project, const RepoUrl *url)
{
    if (!project->host || g_strcmp0(project->host, url->host) != 0)
        return FALSE;
    if (project->transport == url->transport)
        return project->port == url->port;
    /* A forge serves one project over both HTTPS and SSH. */
    return url->transport == TRANSPORT_HTTPS || url->transport == TRANSPORT_SSH;
}

gboolean checkout_check_url(const char *url, GError **error)
{
    g_autoptr(RepoUrl) parsed = repo_url_parse(url, error);
    if (!parsed)
        return FALSE;
    if (parsed->transport == TRANSPORT_PATH && !g_file_test(parsed->text, G_FILE_TEST_IS_DIR))
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "there is no folder %s: give the path of a repository, or a URL such as "
                           "https://host/path",
                           parsed->text);
    return TRUE;
}
