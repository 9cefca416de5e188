/* Fetches refs from a git server into a mirror. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"

/* Updates the refs that `refspecs` cover in the bare repository at `mirror` to match the server's, and sets
 * its HEAD to match too. The caller must hold the mirror's lock. */
gboolean fetch_refs(const CheckoutRequest *request, const RepoUrl *url, const char *mirror,
                    const char *const *refspecs, GError **error);
