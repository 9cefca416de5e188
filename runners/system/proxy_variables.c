#include "runners/system/proxy_variables.h"

#include "matrix/model/secret_mask.h"

#include <unistd.h>

ProxyAddress proxy_address_parse(const char *value)
{
    /* The scheme, the login up to the last @, and then the host and its port. */
    g_auto(GStrv) parts = g_regex_split_simple(
        "\\A(\\s*[\\w+.-]+://|)(?|(.*)@|())((?|\\[([^]]*)\\]|([^:/\\s]*))(?|:(\\d+)|()).*)\\z", value,
        G_REGEX_RAW | G_REGEX_DOTALL, 0);
    if (g_strv_length(parts) < 6)
        return (ProxyAddress){NULL, g_strdup(""), 0, g_strdup("")};
    guint64 port = 0;
    g_ascii_string_to_unsigned(parts[5], 10, 1, G_MAXUINT16, &port, NULL);
    return (ProxyAddress){*parts[2] ? g_strdup(parts[2]) : NULL, g_strdup(parts[4]), (guint16)port,
                          g_strconcat(parts[1], parts[3], NULL)};
}

void proxy_address_clear(ProxyAddress *address)
{
    g_free(address->login);
    g_free(address->host);
    g_free(address->without_login);
}

GStrv proxy_variables_list(void)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        g_autofree char *name = equals && equals[1] ? g_ascii_strdown(*entry, equals - *entry) : NULL;
        if (name && g_str_has_suffix(name, "_proxy") && !g_str_has_suffix(name, "no_proxy"))
            g_strv_builder_add(variables, *entry);
    }
    return g_strv_builder_end(variables);
}

static void add_secret(GStrvBuilder *secrets, const char *before, const char *text)
{
    g_autofree char *secret = g_strconcat("proxy=", before, text, NULL);
    g_strv_builder_add(secrets, secret);
}

/* A password that is too short to be masked by itself is masked with its user, and if need be with the start
 * of the host. */
static void add_password(GStrvBuilder *secrets, const char *login, const char *host)
{
    const char *colon = strchr(login, ':');
    const char *password = colon && colon[1] ? colon + 1 : login;
    g_autofree char *address = g_strconcat(login, "@", host, NULL);
    g_autofree char *in_context = g_strndup(address, MAX(strlen(login), SECRET_MIN_BYTES));
    add_secret(secrets, "", strlen(password) >= SECRET_MIN_BYTES ? password : in_context);
}

/* As in the header Proxy-Authorization, which `curl -v` prints. */
static void add_basic_login(GStrvBuilder *secrets, const char *login)
{
    g_autofree char *pair = g_strconcat(login, strchr(login, ':') ? "" : ":", NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    add_secret(secrets, strlen(encoded) < SECRET_MIN_BYTES ? "Basic " : "", encoded);
}

GStrv proxy_variables_secrets(GStrv others)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    g_auto(GStrv) variables = proxy_variables_list();
    for (GStrv variable = variables; *variable; variable++) {
        g_auto(ProxyAddress) proxy = proxy_address_parse(strchr(*variable, '=') + 1);
        if (!proxy.login)
            continue;
        g_autofree char *decoded = g_uri_unescape_string(proxy.login, NULL);
        for (const char *const *login = (const char *[]){proxy.login, decoded, NULL}; *login; login++) {
            add_password(secrets, *login, proxy.host);
            add_basic_login(secrets, *login);
        }
    }
    if (others)
        g_strv_builder_addv(secrets, (const char **)others);
    return g_strv_builder_end(secrets);
}

void proxy_variables_mask(char **text)
{
    g_auto(GStrv) secrets = proxy_variables_secrets(NULL);
    secret_mask_text(secrets, text);
}
