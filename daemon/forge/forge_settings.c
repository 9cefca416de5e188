#include "daemon/forge/forge_settings.h"

#include "matrix/model/error.h"
#include "runners/checkout/url.h"
#include "runners/system/clock.h"

#define MOST_PATTERNS 100
#define LONGEST_CONTEXT 255
#define LONGEST_POLL (7 * 24 * 3600)
#define SEGMENT "(?!\\.+(/|\\z))[A-Za-z0-9_.-]{1,255}"

gboolean forge_check_address(const char *url, const char *what, GError **error)
{
    return (g_regex_match_simple("\\Ahttps?://[^/?#@\\s]+([/?][!-~]{0,2000})?\\z", url, 0, 0) &&
            g_uri_is_valid(url, G_URI_FLAGS_ENCODED, NULL)) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "%s must be an address such as https://host/path, with no login in it", what);
}

char *forge_default_api_url(ForgeType type, const char *project_url)
{
    g_autoptr(RepoUrl) url = repo_url_parse(project_url, NULL);
    const char *host = url ? url->host : NULL;
    if (type == FORGE_GITHUB &&
        (!host || g_regex_match_simple("\\A(ssh\\.|www\\.)?github\\.com\\z", host, 0, 0)))
        return g_strdup("https://api.github.com");
    if (type == FORGE_GITHUB && g_str_has_suffix(host, ".ghe.com"))
        return g_strconcat("https://api.", host, NULL);
    if (!host || (type == FORGE_GITLAB && g_str_equal(host, "altssh.gitlab.com")))
        return type == FORGE_GITLAB ? g_strdup("https://gitlab.com") : NULL;
    gboolean plain = url->transport == TRANSPORT_HTTP;
    gboolean own_port = plain ? url->port != 80 : url->transport == TRANSPORT_HTTPS && url->port != 443;
    return g_uri_join(G_URI_FLAGS_NONE, plain ? "http" : "https", NULL, host, own_port ? url->port : -1,
                      type == FORGE_GITHUB ? "/api/v3" : "", NULL, NULL);
}

static gboolean check_patterns(const json_t *json, const char *key, GError **error)
{
    const json_t *patterns = json_object_get(json, key), *pattern;
    if (json_array_size(patterns) > MOST_PATTERNS)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "forge.%s is limited to %d patterns", key,
                           MOST_PATTERNS);
    size_t i;
    json_array_foreach (patterns, i, pattern)
        if (!json_is_string(pattern) ||
            !g_regex_match_simple("\\A(?!!?refs/)[^\\s[\\\\^]{1,255}\\z", json_string_value(pattern), 0, 0))
            return heddle_fail(error, HEDDLE_ERROR_USAGE,
                               "each of forge.%s is a name or a pattern with * and ?, such as main, "
                               "release/* or !wip-*",
                               key);
    return TRUE;
}

static gboolean check_context(const Forge *forge, const json_t *changes, GError **error)
{
    const char *context = forge->context;
    return !peek_text(changes, "context") ||
           (context && g_utf8_strlen(context, -1) <= LONGEST_CONTEXT &&
            !g_regex_match_simple("[[:cntrl:]]", context, 0, 0)) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "forge.context names the commit status, and must be one line of 1 to %d characters, "
                       "such as heddle/cuda; the default is heddle",
                       LONGEST_CONTEXT);
}

static gboolean check_statuses(const Forge *forge, GError **error)
{
    if (forge->type == FORGE_GENERIC && forge->token)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "a generic forge takes no statuses; leave out forge.token, or choose a type");
    if (forge->token && !g_regex_match_simple("\\A[!-~]{1,4096}\\z", forge->token, 0, 0))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "forge.token must be the token alone, with no spaces");
    /* GitLab also has subgroups, and takes a project's number. */
    const char *shape = forge->type == FORGE_GITLAB ? "\\A(\\d+|" SEGMENT "(/" SEGMENT ")+)\\z"
                                                    : "\\A" SEGMENT "/" SEGMENT "\\z";
    if (forge->repo && !g_regex_match_simple(shape, forge->repo, 0, 0))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "forge.repo must be OWNER/NAME, such as lab/solver");
    if (!forge->api_url)
        return !forge_posts_statuses(forge) ||
               heddle_fail(
                   error, HEDDLE_ERROR_USAGE,
                   "statuses need forge.api_url, the server's address, since the project's is a path");
    return forge_check_address(forge->api_url, "forge.api_url", error);
}

static gboolean check(const Forge *forge, gboolean is_new, const json_t *changes, GError **error)
{
    if ((is_new || json_object_get(changes, "type")) &&
        decode_name(FORGE_TYPE_NAMES, peek_text(changes, "type"), -1) < 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "forge.type must be github, gitlab, gitea, forgejo or generic");
    if (forge->poll < 0 || forge->poll > LONGEST_POLL)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "forge.poll is a number of seconds up to %d, or 0 for no polling", LONGEST_POLL);
    if (!forge->secret && !forge->poll)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "give forge.secret, with which webhooks are signed, or forge.poll");
    return check_patterns(changes, "branches", error) && check_patterns(changes, "tags", error) &&
           check_context(forge, changes, error) && check_statuses(forge, error);
}

Forge *forge_change(const Forge *before, const json_t *changes, const char *project_url, GError **error)
{
    g_autoptr(Forge) forge = before ? forge_copy(before) : g_new0(Forge, 1);
    forge_update_from_json(forge, changes);
    if (!forge->api_url && forge_posts_statuses(forge))
        forge->api_url = forge_default_api_url(forge->type, project_url);
    if (g_strcmp0(forge->secret, before ? before->secret : NULL) != 0)
        forge->secret_changed_at = clock_now();
    if (g_strcmp0(forge->token, before ? before->token : NULL) != 0)
        forge->token_changed_at = clock_now();
    return check(forge, before == NULL, changes, error) ? g_steal_pointer(&forge) : NULL;
}
