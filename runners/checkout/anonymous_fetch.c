#include "runners/checkout/anonymous_fetch.h"

#include "runners/checkout/mirror.h"

gboolean anonymous_fetch_is_wanted(const Checkout *checkout)
{
    const CheckoutRequest *request = checkout->request;
    return !request->interactive && !request->from_fork && !checkout->facts->has_private_files;
}

CheckoutRequest anonymous_fetch_request(const Checkout *checkout, char **mirrors)
{
    *mirrors = g_build_filename(checkout->request->mirrors, "anonymous", NULL);
    return (CheckoutRequest){.url = checkout->source->url,
                             .from_fork = TRUE,
                             .fork_network = checkout->request->fork_network,
                             .mirrors = *mirrors,
                             .hidden = checkout->request->hidden,
                             .silence_seconds = checkout->request->silence_seconds};
}

Revision *anonymous_fetch_commit(const Checkout *checkout, const RepoUrl *url, const git_oid *commit)
{
    if (url->transport == TRANSPORT_PATH || url->transport == TRANSPORT_SSH || url->user || url->password)
        return NULL;
    g_autofree char *mirrors = NULL;
    CheckoutRequest request = anonymous_fetch_request(checkout, &mirrors);
    return mirror_find_commit(&request, url, commit, NULL);
}
