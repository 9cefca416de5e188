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

static const struct {
    const char *name;
    gsize offset;
} MEMBERS[] = {
    {"username", offsetof(Credentials, username)},
    {"password", offsetof(Credentials, password)},
    {"ssh_key", offsetof(Credentials, ssh_key)},
    {"ssh_passphrase", offsetof(Credentials, ssh_passphrase)},
    {"known_hosts", offsetof(Credentials, known_hosts)},
};

static char **member_at(const Credentials *credentials, gsize index)
{
    return G_STRUCT_MEMBER_P(credentials, MEMBERS[index].offset);
}

/* An empty value counts as none. */
static void set_member(char **member, const char *value)
{
    g_free(*member);
    *member = value && *value ? g_strdup(value) : NULL;
}

static void add_login_of(Credentials *credentials, const char *address)
{
    g_autoptr(RepoUrl) url = address ? repo_url_parse(address, NULL) : NULL;
    if (!url)
        return;
    /* A forge's "clone" button puts a name in the URL that need not be the token's owner. */
    gboolean complete = credentials->username && credentials->password;
    if (url->user && url->transport != TRANSPORT_SSH && (url->password || !complete))
        set_member(&credentials->username, url->user);
    if (url->password)
        set_member(&credentials->password, url->password);
}

/* Either argument may be NULL. */
static Credentials *copy_with_login(const Credentials *credentials, const char *url)
{
    Credentials *copy = g_new0(Credentials, 1);
    for (gsize i = 0; credentials && i < G_N_ELEMENTS(MEMBERS); i++)
        set_member(member_at(copy, i), *member_at(credentials, i));
    add_login_of(copy, url);
    return copy;
}

GStrv credentials_list(const Credentials *credentials, const char *url)
{
    g_autoptr(Credentials) all = copy_with_login(credentials, url);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (gsize i = 0; i < G_N_ELEMENTS(MEMBERS); i++)
        if (*member_at(all, i))
            g_strv_builder_add(names, MEMBERS[i].name);
    return g_strv_builder_end(names);
}

/* NULL unless a member was lost that the change does not name. */
static char *warn_of_drop(const Credentials *old, const Credentials *after, const CredentialsChange *change)
{
    g_autoptr(GString) dropped = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(MEMBERS); i++)
        if (*member_at(old, i) && !*member_at(after, i) && !json_object_get(change->changes, MEMBERS[i].name))
            g_string_append_printf(dropped, "%s%s", dropped->len ? ", " : "", MEMBERS[i].name);
    if (dropped->len == 0)
        return NULL;
    g_autofree char *shown = checkout_public_url(change->old_url);
    return g_strdup_printf(
        "the credentials for %s were dropped (%s), because the new address has another host, "
        "port or protocol; if it needs a login, give the project new credentials",
        shown, dropped->str);
}

Credentials *credentials_change(const CredentialsChange *change, char **warning)
{
    g_autoptr(Credentials) old = json_is_null(change->changes)
                                     ? g_new0(Credentials, 1)
                                     : copy_with_login(change->before, change->old_url);
    gboolean moved = change->old_url && !address_keeps_host(change->old_url, change->new_url);
    gboolean same_url = g_strcmp0(change->old_url, change->new_url) == 0;
    g_autoptr(Credentials) after = copy_with_login(moved ? NULL : old, same_url ? NULL : change->new_url);
    gboolean has_any = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(MEMBERS); i++) {
        if (json_object_get(change->changes, MEMBERS[i].name))
            set_member(member_at(after, i), peek_text(change->changes, MEMBERS[i].name));
        has_any |= *member_at(after, i) != NULL;
    }
    *warning = warn_of_drop(old, after, change);
    return has_any ? g_steal_pointer(&after) : NULL;
}
