#include "daemon/forge/forge.h"

#include "matrix/model/error.h"
#include "runners/checkout/url.h"
#include "runners/system/clock.h"

#define MOST_PATTERNS 100
#define LONGEST_POLL (7 * 24 * 3600)
#define SEGMENT "(?!\\.+(/|\\z))[A-Za-z0-9_.-]{1,255}"

const char *const FORGE_TYPE_NAMES[] = {"github", "gitlab", "gitea", "forgejo", "generic", NULL};

void forge_free(Forge *forge)
{
    g_free(forge->secret);
    g_free(forge->api_url);
    g_free(forge->repo);
    g_free(forge->token);
    g_strfreev(forge->branches);
    g_strfreev(forge->tags);
    g_free(forge);
}

static json_t *settings_to_json(const Forge *forge)
{
    return json_pack("{ss ss? ss? so? so? sI}", "type", FORGE_TYPE_NAMES[forge->type], "api_url",
                     forge->api_url, "repo", forge->repo, "branches",
                     forge->branches ? encode_strv(forge->branches) : NULL, "tags",
                     forge->tags ? encode_strv(forge->tags) : NULL, "poll", (json_int_t)forge->poll);
}

json_t *forge_to_json(const Forge *forge)
{
    json_t *json = settings_to_json(forge);
    json_object_update_new(json, json_pack("{ss? ss?}", "secret", forge->secret, "token", forge->token));
    /* Reading a forge and writing it again must give the same text, so a time of 0 is left out. */
    if (forge->secret_changed_at)
        json_object_set_new(json, "secret_changed_at", json_integer(forge->secret_changed_at));
    if (forge->token_changed_at)
        json_object_set_new(json, "token_changed_at", json_integer(forge->token_changed_at));
    return json;
}

json_t *forge_to_public_json(const Forge *forge, const char *project)
{
    json_t *json = settings_to_json(forge);
    json_object_update_new(json, json_pack("{sb sb ss+}", "has_secret", forge->secret != NULL, "has_token",
                                           forge->token != NULL, "hook", FORGE_WEBHOOK_PATH, project));
    json_object_set_new(json, "secret_changed_at", encode_time(forge->secret_changed_at));
    json_object_set_new(json, "token_changed_at", encode_time(forge->token_changed_at));
    return json;
}

/* Pasted text often ends with a line end. An empty field of a form means that there is no value. */
static char *decode_trimmed(const json_t *json, const char *key)
{
    g_autofree char *text = decode_text(json, key);
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

static GStrv decode_patterns(const json_t *json, const char *key)
{
    return json_is_array(json_object_get(json, key)) ? decode_strv(json, key) : NULL;
}

Forge *forge_from_json(const json_t *json)
{
    Forge *forge = g_new(Forge, 1);
    *forge = (Forge){
        .type = decode_name(FORGE_TYPE_NAMES, peek_text(json, "type"), FORGE_GENERIC),
        .secret = decode_trimmed(json, "secret"),
        .api_url = decode_trimmed(json, "api_url"),
        .repo = decode_trimmed(json, "repo"),
        .token = decode_trimmed(json, "token"),
        .branches = decode_patterns(json, "branches"),
        .tags = decode_patterns(json, "tags"),
        .poll = decode_integer(json, "poll"),
        .secret_changed_at = decode_integer(json, "secret_changed_at"),
        .token_changed_at = decode_integer(json, "token_changed_at"),
    };
    return forge;
}

gboolean forge_posts_statuses(const Forge *forge)
{
    return forge && forge->repo && forge->token;
}

gboolean forge_filter_admits(char *const *patterns, const char *name)
{
    gboolean admitted = !patterns || (patterns[0] && patterns[0][0] == '!');
    for (; patterns && *patterns; patterns++) {
        gboolean negated = **patterns == '!';
        if (g_pattern_match_simple(*patterns + negated, name))
            admitted = !negated;
    }
    return admitted;
}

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
    if (type == FORGE_GITHUB && (!host || g_str_equal(host, "github.com")))
        return g_strdup("https://api.github.com");
    if (!host)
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

static gboolean check(const Forge *forge, const json_t *json, GError **error)
{
    if (decode_name(FORGE_TYPE_NAMES, peek_text(json, "type"), -1) < 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "forge.type must be github, gitlab, gitea, forgejo or generic");
    if (forge->poll < 0 || forge->poll > LONGEST_POLL)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "forge.poll is a number of seconds up to %d, or 0 for no polling", LONGEST_POLL);
    if (!forge->secret && !forge->poll)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "give forge.secret, with which webhooks are signed, or forge.poll");
    return check_patterns(json, "branches", error) && check_patterns(json, "tags", error) &&
           check_statuses(forge, error);
}

Forge *forge_change(const Forge *before, const json_t *changes, const char *project_url, GError **error)
{
    g_autoptr(json_t) json = before ? forge_to_json(before) : json_object();
    json_object_update(json, (json_t *)changes);
    g_autoptr(Forge) forge = forge_from_json(json);
    if (!forge->api_url && forge_posts_statuses(forge))
        forge->api_url = forge_default_api_url(forge->type, project_url);
    if (g_strcmp0(forge->secret, before ? before->secret : NULL) != 0)
        forge->secret_changed_at = clock_now();
    if (g_strcmp0(forge->token, before ? before->token : NULL) != 0)
        forge->token_changed_at = clock_now();
    return check(forge, json, error) ? g_steal_pointer(&forge) : NULL;
}
