/* Decides which of a project's credentials a server gets. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"

/* The credentials that may be offered to `url`. They are the login in `url` itself and, on the project's own
 * host, those in the request and in the project's URL. Known hosts are not secret and are always included.
 * Never NULL; the caller frees it. */
Credentials *credentials_for(const CheckoutRequest *request, const RepoUrl *url);

/* Whether `url` may be offered the SSH keys of the user at the terminal. */
gboolean credentials_include_users_keys(const CheckoutRequest *request, const RepoUrl *url);

/* The file of certificate authorities that the operator named, or NULL for the system's. */
const char *credentials_ca_file(void);
