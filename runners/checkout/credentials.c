#include "runners/checkout/credentials.h"

#include <string.h>

/* Forges want a user name with a token, and most accept any name. */
#define TOKEN_USER "oauth2"

void credentials_free(Credentials *credentials)
{
    if (!credentials)
        return;
    g_free(credentials->username);
    g_free(credentials->password);
    g_free(credentials->ssh_key);
    g_free(credentials->ssh_passphrase);
    g_free(credentials->known_hosts);
    g_free(credentials);
}

json_t *credentials_to_json(const Credentials *credentials)
{
    if (!credentials)
        return json_null();
    return json_pack("{so so so so so}", "username", encode_text(credentials->username), "password",
                     encode_text(credentials->password), "ssh_key", encode_text(credentials->ssh_key),
                     "ssh_passphrase", encode_text(credentials->ssh_passphrase), "known_hosts",
                     encode_text(credentials->known_hosts));
}

Credentials *credentials_from_json(const json_t *json)
{
    Credentials *credentials = g_new(Credentials, 1);
    *credentials = (Credentials){
        .username = decode_text(json, "username"),
        .password = decode_text(json, "password"),
        .ssh_key = decode_text(json, "ssh_key"),
        .ssh_passphrase = decode_text(json, "ssh_passphrase"),
        .known_hosts = decode_text(json, "known_hosts"),
    };
    return credentials;
}

static void fill(char **field, const char *value)
{
    if (!*field && value && *value)
        *field = g_strdup(value);
}

/* A token that was read from a file ends in a newline. */
static void fill_with_line(char **field, const char *value)
{
    g_autofree char *line = value ? g_strndup(value, strcspn(value, "\r\n")) : NULL;
    fill(field, line);
}

/* A key that came through a form or a shell variable may have gained carriage returns or lost its last
 * newline. */
static char *clean_key(const char *key)
{
    g_autoptr(GString) text = g_string_new(key);
    g_string_replace(text, "\r", "", 0);
    return *g_strstrip(text->str) ? g_strconcat(text->str, "\n", NULL) : NULL;
}

static void add_project_credentials(Credentials *offer, const Credentials *given, const RepoUrl *project,
                                    const RepoUrl *url)
{
    fill_with_line(&offer->username, given->username);
    fill_with_line(&offer->password, given->password);
    fill_with_line(&offer->ssh_passphrase, given->ssh_passphrase);
    offer->ssh_key = clean_key(given->ssh_key);
    if (project->transport == url->transport) {
        fill(&offer->username, project->user);
        fill(&offer->password, project->password);
    }
}

/* Whether `url` is the project's repository, or that repository's LFS server. */
static gboolean is_own_repository(const RepoUrl *project, const RepoUrl *url)
{
    g_autoptr(GRegex) optional_parts = g_regex_new("^/+|(\\.git)?(/info/lfs)?/*$", 0, 0, NULL);
    g_autofree char *own =
        g_regex_replace(optional_parts, project->text + project->path_at, -1, 0, "", 0, NULL);
    g_autofree char *other = g_regex_replace(optional_parts, url->text + url->path_at, -1, 0, "", 0, NULL);
    return own && g_strcmp0(own, other) == 0;
}

Credentials *credentials_for(const CheckoutRequest *request, const RepoUrl *url)
{
    const Credentials *given = request->credentials ? request->credentials : &(Credentials){0};
    Credentials *offer = g_new0(Credentials, 1);
    fill(&offer->known_hosts, given->known_hosts);
    /* A forge's "clone" button puts a name in the URL that need not be the token's owner. */
    if (url->password || url->transport == TRANSPORT_SSH)
        fill(&offer->username, url->user);
    fill(&offer->password, url->password);

    g_autoptr(RepoUrl) project = repo_url_parse(request->url, NULL);
    if (project && repo_url_is_own_host(project, url) &&
        (!request->from_fork || is_own_repository(project, url)))
        add_project_credentials(offer, given, project, url);
    fill(&offer->username, url->user);
    if (url->transport == TRANSPORT_SSH)
        fill(&offer->username, request->interactive ? g_get_user_name() : "git");
    else if (offer->password)
        fill(&offer->username, TOKEN_USER);
    return offer;
}

gboolean credentials_include_users_keys(const CheckoutRequest *request, const RepoUrl *url)
{
    g_autoptr(RepoUrl) project = repo_url_parse(request->url, NULL);
    return request->interactive && (!request->from_fork || (project && repo_url_is_own_host(project, url) &&
                                                            is_own_repository(project, url)));
}

const char *credentials_ca_file(void)
{
    const char *file = g_getenv("SSL_CERT_FILE");
    return file && *file ? file : NULL;
}
