#include "runners/checkout/fork_guard.h"

#include "matrix/model/error.h"

/* The project's host may be this machine, or have other services on its other ports. */
static gboolean is_own_server(const RepoUrl *project, const RepoUrl *url)
{
    return repo_url_is_own_host(project, url) && (url->port == project->port || repo_url_has_usual_port(url));
}

gboolean fork_guard_init(ForkGuard *guard, const CheckoutRequest *request, const RepoUrl *url, GError **error)
{
    g_autoptr(RepoUrl) project = repo_url_parse(request->url, NULL);
    if (!request->from_fork || url->transport == TRANSPORT_PATH || (project && is_own_server(project, url)))
        return TRUE;
    /* libgit2 makes the connections of the other transports, and cannot be asked to check them. */
    if (url->transport != TRANSPORT_HTTP && url->transport != TRANSPORT_HTTPS)
        return heddle_fail(
            error, HEDDLE_ERROR_FORBIDDEN,
            "%s is not on the project's own server, so a fork must give it as an https:// or http:// "
            "URL; or push the commit to a branch",
            url->text);
    guard->policy = fork_policy_load(request->fork_network, error);
    return guard->policy != NULL;
}

void fork_guard_clear(ForkGuard *guard)
{
    g_clear_pointer(&guard->policy, fork_policy_free);
}

static curl_socket_t open_socket(void *context, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *native)
{
    ForkGuard *guard = context;
    g_autoptr(GSocketAddress) address = g_socket_address_new_from_native(&native->addr, native->addrlen);
    GInetSocketAddress *inet = G_IS_INET_SOCKET_ADDRESS(address) ? G_INET_SOCKET_ADDRESS(address) : NULL;
    if (inet && fork_policy_allows(guard->policy, g_inet_socket_address_get_address(inet),
                                   g_inet_socket_address_get_port(inet)))
        return socket(native->family, native->socktype | SOCK_CLOEXEC, native->protocol);
    guard->refused = TRUE;
    return CURL_SOCKET_BAD;
}

void fork_guard_attach(ForkGuard *guard, CURL *curl)
{
    if (!guard->policy)
        return;
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, guard);
}

char *fork_guard_explain(const ForkGuard *guard, CURLcode result)
{
    if (!guard->refused || result != CURLE_COULDNT_CONNECT)
        return NULL;
    return g_strdup(
        "it leads to an address that is not public, or through a proxy, which a fork may not use. "
        "List that address in sandbox.fork_network in config.yml, or push the commit to a branch");
}
