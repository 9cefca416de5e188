/* What becomes of a project's credentials when they, or the project's address, are changed. */
#pragma once

#include "runners/checkout/checkout.h"

/* Whether a secret that was given for the address `from` may go to `to`: the same host, port and transport.
 * A forge also serves one project over HTTPS and SSH on their usual ports, and HTTP may become HTTPS. A path
 * has no host, and matches only a path. */
gboolean address_keeps_host(const char *from, const char *to);

/* The names of the members that are set, with those of a login in `url`. `credentials` may be NULL. The
 * caller frees it. */
GStrv credentials_list(const Credentials *credentials, const char *url);

typedef struct {
    const Credentials *before; /* or NULL */
    const char *old_url;       /* NULL for a new project */
    const char *new_url;
    /* An object whose members replace those of the same name, where null or "" removes one. Or null, which
     * removes all. Or NULL. */
    const json_t *changes;
} CredentialsChange;

/* The credentials afterwards, or NULL for none. They include a login in either address, so the new address is
 * to be stored without it. `warning` is set if any were dropped with their host. The caller frees both. */
Credentials *credentials_change(const CredentialsChange *change, char **warning);
