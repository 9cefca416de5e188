/* Works out a project's credentials after a change to them or to the project's address. */
#pragma once

#include "runners/checkout/checkout.h"

/* Whether a secret that was given for the address `from` may be sent to `to`. That needs the same host, port
 * and transport, with two exceptions: a forge serves one project over HTTPS and SSH on their usual ports, and
 * HTTP may become HTTPS. A path has no host, and matches only a path. */
gboolean address_keeps_host(const char *from, const char *to);

/* The names of the members that are set, including those that a login in `url` sets. `credentials` may be
 * NULL. The caller frees the list. */
GStrv credentials_list(const Credentials *credentials, const char *url);

typedef struct {
    const Credentials *before; /* or NULL */
    const char *old_url;       /* NULL for a new project */
    const char *new_url;
    /* A JSON object whose members replace those of the same name; null or "" removes a member. JSON null
     * removes all members. NULL changes nothing. */
    const json_t *changes;
} CredentialsChange;

/* Returns the credentials after the change, or NULL if there are none. They include a login from either
 * address, so store the new address without its login. `warning` is set if credentials were dropped because
 * the host changed. The caller frees both. */
Credentials *credentials_change(const CredentialsChange *change, char **warning);
