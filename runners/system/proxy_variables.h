/* Reads the variables that name a proxy, such as https_proxy=http://user:password@proxy:3128, and masks their
 * passwords. */
#pragma once

#include <glib.h>

typedef struct {
    char *login;         /* "user:password" or a token, as written; NULL if there is none */
    char *host;          /* with no brackets */
    guint16 port;        /* 0 if none is given, since programs differ on the default */
    char *without_login; /* the rest of the value */
} ProxyAddress;

/* Takes any text, with or without a scheme, since a value that no program accepts may still hold a password.
 */
ProxyAddress proxy_address_parse(const char *value);
void proxy_address_clear(ProxyAddress *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProxyAddress, proxy_address_clear)

/* "NAME=VALUE" for each variable of this process that names a proxy. no_proxy is not included. */
GStrv proxy_variables_list(void);

/* The forms in which the proxies' passwords may be printed, as secrets for a SecretMask, followed by `others`
 * unless that is NULL. The caller frees them. */
GStrv proxy_variables_secrets(GStrv others);
/* Replaces `*text`, unless it is NULL, with a copy that has *** in place of those passwords. */
void proxy_variables_mask(char **text);
