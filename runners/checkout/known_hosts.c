#include "runners/checkout/known_hosts.h"

#include <string.h>

#define SHA1_BYTES 20

struct KnownHost {
    char *name;         /* as known_hosts spells it */
    GPtrArray *trusted; /* the SHA-256 of each key, in base64 */
    GPtrArray *revoked;
    GString *lines;
};

KnownHost *known_host_new(const char *host, int port)
{
    KnownHost *known = g_new(KnownHost, 1);
    *known = (KnownHost){
        .name = port == 22 ? g_strdup(host) : g_strdup_printf("[%s]:%d", host, port),
        .trusted = g_ptr_array_new_with_free_func(g_free),
        .revoked = g_ptr_array_new_with_free_func(g_free),
        .lines = g_string_new(NULL),
    };
    return known;
}

void known_host_free(KnownHost *host)
{
    if (!host)
        return;
    g_free(host->name);
    g_ptr_array_unref(host->trusted);
    g_ptr_array_unref(host->revoked);
    g_string_free(host->lines, TRUE);
    g_free(host);
}

/* "|1|salt|HMAC-SHA1 of the name" */
static gboolean matches_hashed(const char *field, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(field, "|", 0);
    if (g_strv_length(parts) != 4)
        return FALSE;

    gsize salt_length = 0, length = SHA1_BYTES;
    g_autofree guint8 *salt = g_base64_decode(parts[2], &salt_length);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA1, salt, salt_length);
    guint8 digest[SHA1_BYTES];
    g_hmac_update(hmac, (const guchar *)name, -1);
    g_hmac_get_digest(hmac, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    return g_str_equal(encoded, parts[3]);
}

/* "git.example.org,*.lab,!old.lab" */
static gboolean matches_patterns(const char *field, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(field, -1);
    g_auto(GStrv) patterns = g_strsplit(lower, ",", 0);
    gboolean matched = FALSE;
    for (char **pattern = patterns; *pattern; pattern++) {
        if (**pattern == '!' && g_pattern_match_simple(*pattern + 1, name))
            return FALSE;
        matched = matched || g_pattern_match_simple(*pattern, name);
    }
    return matched;
}

static char *hash_of_key(const char *base64)
{
    gsize key_length = 0, length = HOST_KEY_HASH_BYTES;
    g_autofree guint8 *key = g_base64_decode(base64, &key_length);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[HOST_KEY_HASH_BYTES];
    g_checksum_update(checksum, key, (gssize)key_length);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

static void read_line(KnownHost *host, char *line)
{
    char *rest = NULL;
    const char *names = strtok_r(line, " \t\r", &rest);
    gboolean revoked = g_strcmp0(names, "@revoked") == 0;
    if (revoked)
        names = strtok_r(NULL, " \t\r", &rest);
    const char *type = strtok_r(NULL, " \t\r", &rest);
    const char *key = strtok_r(NULL, " \t\r", &rest);
    if (!names || !key || *names == '#' || *names == '@' || !g_str_has_prefix(key, "AAAA"))
        return;
    if (!(*names == '|' ? matches_hashed : matches_patterns)(names, host->name))
        return;

    g_ptr_array_add(revoked ? host->revoked : host->trusted, hash_of_key(key));
    if (!revoked)
        g_string_append_printf(host->lines, "%s %s %s\n", host->name, type, key);
}

void known_host_read(KnownHost *host, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);
    for (char **line = lines; *line; line++)
        read_line(host, *line);
}

HostKeyVerdict known_host_check(const KnownHost *host, const guint8 sha256[HOST_KEY_HASH_BYTES])
{
    g_autofree char *hash = g_base64_encode(sha256, HOST_KEY_HASH_BYTES);
    if (g_ptr_array_find_with_equal_func(host->revoked, hash, g_str_equal, NULL))
        return HOST_KEY_REVOKED;
    if (g_ptr_array_find_with_equal_func(host->trusted, hash, g_str_equal, NULL))
        return HOST_KEY_TRUSTED;
    return host->trusted->len ? HOST_KEY_CHANGED : HOST_KEY_UNKNOWN;
}

const char *known_host_lines(const KnownHost *host)
{
    return host->lines->str;
}
