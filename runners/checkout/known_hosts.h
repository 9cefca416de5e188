/* Checks an SSH server's host key against text in OpenSSH's known_hosts format. */
#pragma once

#include <glib.h>

#define HOST_KEY_HASH_BYTES 32

/* The keys that are listed for one host. */
typedef struct KnownHost KnownHost;

typedef enum {
    HOST_KEY_TRUSTED,
    HOST_KEY_UNKNOWN, /* the host is not listed */
    HOST_KEY_CHANGED, /* it is listed with other keys */
    HOST_KEY_REVOKED,
} HostKeyVerdict;

KnownHost *known_host_new(const char *host, int port);
void known_host_free(KnownHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownHost, known_host_free)

/* Adds the lines that are about this host, and skips lines that it cannot parse. `text` may be NULL. */
void known_host_read(KnownHost *host, const char *text);

HostKeyVerdict known_host_check(const KnownHost *host, const guint8 sha256[HOST_KEY_HASH_BYTES]);

/* The trusted keys as plain lines. Borrowed. */
const char *known_host_lines(const KnownHost *host);
