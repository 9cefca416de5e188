/* Checks the submodule and LFS addresses in a fork's commit, so that Heddle does not connect where the fork's
 * own fetch step could not. Addresses on the project's own server are always allowed. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"
#include "runners/sandbox/fork_policy.h"

#include <curl/curl.h>

typedef struct {
    ForkPolicy *policy; /* NULL if every connection is allowed */
    gboolean refused;   /* whether it has refused a connection */
} ForkGuard;

/* Fills a zeroed guard for connections to `url`. Fails if a fork may not name that kind of address. */
gboolean fork_guard_init(ForkGuard *guard, const CheckoutRequest *request, const RepoUrl *url,
                         GError **error);
void fork_guard_clear(ForkGuard *guard);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForkGuard, fork_guard_clear)

/* Makes the handle check each address that it connects to, so that neither a redirect nor a second DNS lookup
 * avoids the check. Call it after each reset of the handle. */
void fork_guard_attach(ForkGuard *guard, CURL *curl);
/* If the guard made the request fail with `result`, returns the cause and the way out; else NULL. The caller
 * frees it. */
char *fork_guard_explain(const ForkGuard *guard, CURLcode result);
