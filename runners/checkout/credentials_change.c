#include "runners/checkout/credentials_change.h"

#include "runners/checkout/url.h"

gboolean address_keeps_host(const char *from, const char *to)
{
    g_autoptr(RepoUrl) old = repo_url_parse(from, NULL);
    g_autoptr(RepoUrl) new = repo_url_parse(to, NULL);
    if (!old || !new)
        return g_str_equal(from, to);
    if (!old->host)
        return !new->host;
    return repo_url_is_own_host(old, new) &&
           (old->port == new->port || (repo_url_has_usual_port(old) && repo_url_has_usual_port(new)));
}

static void apply(json_t *members, const json_t *changes)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)changes, name, value) {
        if (json_string_length(value) > 0)
            json_object_set(members, name, value);
        else
            json_object_del(members, name);
    }
}

static void add_login_of(json_t *members, const char *address)
{
    g_autoptr(RepoUrl) url = address ? repo_url_parse(address, NULL) : NULL;
    if (!url)
        return;
    /* A forge's "clone" button puts a name in the URL that need not be the token's owner. */
    gboolean complete = peek_text(members, "username") && peek_text(members, "password");
    g_autoptr(json_t) login = json_object();
    if (url->user && url->transport != TRANSPORT_SSH && (url->password || !complete))
        json_object_set_new(login, "username", encode_text(url->user));
    if (url->password)
        json_object_set_new(login, "password", encode_text(url->password));
    apply(members, login);
}

static json_t *members_of(const Credentials *credentials, const char *url)
{
    g_autoptr(json_t) all = credentials_to_json(credentials);
    json_t *members = json_object();
    apply(members, all);
    add_login_of(members, url);
    return members;
}

static GStrv names_of(json_t *members)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (void *member = json_object_iter(members); member; member = json_object_iter_next(members, member))
        g_strv_builder_add(names, json_object_iter_key(member));
    return g_strv_builder_end(names);
}

GStrv credentials_list(const Credentials *credentials, const char *url)
{
    g_autoptr(json_t) members = members_of(credentials, url);
    return names_of(members);
}

static char *warn_of_drop(json_t *dropped, const char *old_url)
{
    g_auto(GStrv) names = names_of(dropped);
    g_autofree char *list = g_strjoinv(", ", names), *shown = checkout_public_url(old_url);
    return g_strdup_printf(
        "the credentials for %s were dropped (%s), because the new address has another host, "
        "port or protocol; if it needs a login, give the project new credentials",
        shown, list);
}

Credentials *credentials_change(const CredentialsChange *change, char **warning)
{
    g_autoptr(json_t) old =
        json_is_null(change->changes) ? json_object() : members_of(change->before, change->old_url);
    gboolean moved = change->old_url && !address_keeps_host(change->old_url, change->new_url);
    g_autoptr(json_t) members = moved ? json_object() : json_copy(old);
    if (g_strcmp0(change->old_url, change->new_url) != 0)
        add_login_of(members, change->new_url);
    apply(members, change->changes);

    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(old, next, name, value) if (json_object_get(members, name) ||
                                                         json_object_get(change->changes, name))
        json_object_del(old, name);
    *warning = json_object_size(old) > 0 ? warn_of_drop(old, change->old_url) : NULL;
    return json_object_size(members) > 0 ? credentials_from_json(members) : NULL;
}
