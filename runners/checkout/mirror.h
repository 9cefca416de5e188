/* Finds a commit: in place if its repository is on this machine, else in a bare mirror of the remote. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/revision.h"
#include "runners/checkout/url.h"

/* Asks the server first, so that `name` means what it now means on the server. NULL means the default branch.
 * A local path may point inside its repository. */
Revision *mirror_find(const CheckoutRequest *request, const RepoUrl *url, const char *name, GError **error);

/* Asks the server only if the mirror lacks the commit. */
Revision *mirror_find_commit(const CheckoutRequest *request, const RepoUrl *url, const git_oid *id,
                             GError **error);
