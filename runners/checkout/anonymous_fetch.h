/* Fetches submodules and LFS files without a login. Heddle tries this first, and keeps what it gets in
 * mirrors that hold nothing else. So it knows whether a fork could get the whole checkout, even when the
 * files come from a mirror and no server is asked. */
#pragma once

#include "runners/checkout/clone.h"

/* Whether to try without a login: the answer matters for this checkout, and is not known yet. */
gboolean anonymous_fetch_is_wanted(const Checkout *checkout);
/* The checkout's request without any login. It borrows `mirrors`, which the caller frees. */
CheckoutRequest anonymous_fetch_request(const Checkout *checkout, char **mirrors);
/* NULL if the commit cannot be fetched without a login. */
Revision *anonymous_fetch_commit(const Checkout *checkout, const RepoUrl *url, const git_oid *commit);
