/* Keeps the submodule and LFS addresses in a fork's commit from making Heddle connect where the fork's own
 * fetch step could not. Addresses on the project's own host are free. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"
#include "runners/sandbox/fork_policy.h"

#include <curl/curl.h>

typedef struct {
    ForkPolicy *policy; /* NULL if the connections are free */
    gboolean refused;   /* whether it has refused a connection */
} ForkGuard;

/* Fills a zeroed guard for the conversation with `url`. Fails if a fork may not name that kind of address. */
gboolean fork_guard_init(ForkGuard *guard, const CheckoutRequest *request, const RepoUrl *url,
                         GError **error);
void fork_guard_clear(ForkGuard *guard);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForkGuard, fork_guard_clear)

/* Checks each address that the handle connects to, so that neither a redirect nor a name's second lookup gets
 * past. Call it after each reset of the handle. */
void fork_guard_attach(ForkGuard *guard, CURL *curl);
/* The cause and the way out if the guard is why a request ended so, else NULL. The caller frees it. */
char *fork_guard_explain(const ForkGuard *guard, CURLcode result);
