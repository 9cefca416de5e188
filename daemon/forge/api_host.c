#include "daemon/forge/api_host.h"

#include "runners/checkout/credentials_change.h"
#include "runners/checkout/url.h"

/* A move to a local path, or to SSH on the same host, says nothing about where the forge's API is. */
static gboolean url_implies_api(const char *old_url, const char *new_url)
{
    g_autoptr(RepoUrl) old = repo_url_parse(old_url, NULL);
    g_autoptr(RepoUrl) new = repo_url_parse(new_url, NULL);
    if (!new || !new->host)
        return FALSE;
    return !old || g_strcmp0(old->host, new->host) != 0 || new->transport == TRANSPORT_HTTP ||
           new->transport == TRANSPORT_HTTPS;
}

static gboolean keeps_host(const char *from, const char *to)
{
    return from && to ? address_keeps_host(from, to) : from == to;
}

/* Whether the API is on the project's host. An API on another port of that host counts only when the project
 * moves to another host. */
static gboolean api_is_on_project_host(const char *api_url, const char *old_default, const char *old_url,
                                       const char *new_url)
{
    g_autoptr(RepoUrl) api = repo_url_parse(api_url, NULL);
    g_autoptr(RepoUrl) old = repo_url_parse(old_url, NULL);
    g_autoptr(RepoUrl) new = repo_url_parse(new_url, NULL);
    return keeps_host(old_default, api_url) ||
           (api && old && new &&g_strcmp0(api->host, old->host) == 0 && g_strcmp0(api->host, new->host) != 0);
}

static gboolean has_same_api(ForgeType a, ForgeType b)
{
    return (a == FORGE_FORGEJO ? FORGE_GITEA : a) == (b == FORGE_FORGEJO ? FORGE_GITEA : b);
}

char *api_host_follow(const Forge *before, const char *old_url, const char *new_url, json_t *changes)
{
    g_autoptr(Forge) asked = forge_from_json(changes);
    ForgeType type = json_object_get(changes, "type") ? asked->type : before->type;
    g_autofree char *old_default = forge_default_api_url(before->type, old_url);
    g_autofree char *new_default = forge_default_api_url(type, new_url);
    const char *old_api = before->api_url ? before->api_url : old_default;

    gboolean named = json_object_get(changes, "api_url") != NULL;
    gboolean moves = (type != before->type || url_implies_api(old_url, new_url)) &&
                     !(keeps_host(old_default, new_default) && keeps_host(new_default, old_default));
    /* Another kind of forge has its API under another path, even on the same host. */
    gboolean follows = !named && before->api_url &&
                       api_is_on_project_host(before->api_url, old_default, old_url, new_url) &&
                       (moves || (new_default && !has_same_api(type, before->type)));
    if (follows)
        json_object_set_new(changes, "api_url", json_null());
    const char *chosen = named || follows ? asked->api_url : before->api_url;
    /* If the token had no API address so far, it belongs to the first address that is given. */
    gboolean stays = keeps_host(old_api, chosen ? chosen : new_default) || (!old_api && chosen);
    if (stays || !before->token || json_object_get(changes, "token"))
        return NULL;
    json_object_set_new(changes, "token", json_null());
    return g_strdup_printf(
        "the forge's token for %s was dropped, because its API now has another host, port or "
        "protocol; no status is posted until you give the forge a new token",
        old_api ? old_api : old_url);
}
