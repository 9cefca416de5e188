/* Submodules and LFS files are first asked for with no login, and kept in mirrors that hold nothing else.
 * That tells whether a fork could get all of a checkout, also when the mirrors spare the question to a
 * server. */
#pragma once

#include "runners/checkout/clone.h"

/* Whether it is worth asking so: the answer matters for this checkout, and is not known yet. */
gboolean anonymous_fetch_is_wanted(const Checkout *checkout);
/* The checkout's request without any login. It borrows `mirrors`, which the caller frees. */
CheckoutRequest anonymous_fetch_request(const Checkout *checkout, char **mirrors);
/* NULL if the commit cannot be had without a login. */
Revision *anonymous_fetch_commit(const Checkout *checkout, const RepoUrl *url, const git_oid *commit);
