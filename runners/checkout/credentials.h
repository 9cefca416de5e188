/* Which of a project's credentials a server gets. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/url.h"

/* What may be offered to `url`: what it holds itself and, on the project's own host, what the request and the
 * project's URL hold. Known hosts are no secret and always apply. Never NULL; the caller frees it. */
Credentials *credentials_for(const CheckoutRequest *request, const RepoUrl *url);

/* The file of certificate authorities that the operator named, or NULL for the system's. */
const char *credentials_ca_file(void);
