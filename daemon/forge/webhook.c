#include "daemon/forge/webhook.h"

#include "daemon/forge/webhook_payload.h"
#include "matrix/model/error.h"

#define LONGEST_ID 200

typedef enum {
    AUTH_BODY_HMAC,    /* "sha256=" and the HMAC of the body */
    AUTH_PAYLOAD_HMAC, /* the bare HMAC of the JSON, even if the JSON comes in a form */
    AUTH_PLAIN_SECRET, /* the secret itself */
} WebhookAuth;

static const struct {
    WebhookAuth auth;
    const char *auth_header, *event_header, *id_header;
} FORGE_HEADERS[] = {
    [FORGE_GITHUB] = {AUTH_BODY_HMAC, "X-Hub-Signature-256", "X-GitHub-Event", "X-GitHub-Delivery"},
    [FORGE_GITLAB] = {AUTH_PLAIN_SECRET, "X-Gitlab-Token", "X-Gitlab-Event", "Idempotency-Key"},
    [FORGE_GITEA] = {AUTH_PAYLOAD_HMAC, "X-Gitea-Signature", "X-Gitea-Event", "X-Gitea-Delivery"},
    [FORGE_FORGEJO] = {AUTH_PAYLOAD_HMAC, "X-Gitea-Signature", "X-Gitea-Event", "X-Gitea-Delivery"},
    [FORGE_GENERIC] = {AUTH_BODY_HMAC, "X-Hub-Signature-256", "X-Heddle-Event", "Idempotency-Key"},
};

/* Looks at the body and not at Content-Type, since curl labels everything that it posts as a form. */
static gboolean is_form(const GString *body)
{
    return body->str[strspn(body->str, " \t\r\n")] != '{';
}

static char *unescape_field(const char *start, gsize length)
{
    g_autofree char *spaced = g_strdelimit(g_strndup(start, length), "+", ' ');
    return g_uri_unescape_string(spaced, NULL);
}

/* The JSON text: the body, or the `payload` of a form. NULL for a form that has none. */
static char *payload_of(const GString *body)
{
    static const char FIELD[] = "payload=";
    if (!is_form(body))
        return g_strdup(body->str);
    const char *later = strstr(body->str, "&payload=");
    const char *field = g_str_has_prefix(body->str, FIELD) ? body->str : later ? later + 1 : NULL;
    return field ? unescape_field(field + strlen(FIELD), strcspn(field, "&") - strlen(FIELD)) : NULL;
}

/* Compares the digests of the two strings in full, so that the time taken reveals neither a length nor a
 * prefix. */
static gboolean same_in_constant_time(const char *expected, const char *given)
{
    g_autofree char *one = g_compute_checksum_for_string(G_CHECKSUM_SHA256, expected, -1);
    g_autofree char *other = g_compute_checksum_for_string(G_CHECKSUM_SHA256, given, -1);
    volatile unsigned difference = 0;
    for (gsize i = 0; one[i]; i++)
        difference |= (unsigned)(one[i] ^ other[i]);
    return difference == 0;
}

static char *sign(const char *prefix, const char *secret, const char *data, gsize length)
{
    g_autofree char *digits = g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)secret,
                                                      strlen(secret), (const guchar *)data, length);
    return g_strconcat(prefix, digits, NULL);
}

static char *expected_auth(const Webhook *webhook, const Forge *forge)
{
    WebhookAuth auth = FORGE_HEADERS[forge->type].auth;
    if (auth == AUTH_PLAIN_SECRET)
        return g_strdup(forge->secret);
    if (auth == AUTH_BODY_HMAC)
        return sign("sha256=", forge->secret, webhook->body->str, webhook->body->len);
    g_autofree char *payload = payload_of(webhook->body);
    return sign("", forge->secret, payload ? payload : webhook->body->str,
                payload ? strlen(payload) : webhook->body->len);
}

gboolean webhook_verify(const Webhook *webhook, const Forge *forge, GError **error)
{
    const char *name = FORGE_HEADERS[forge->type].auth_header;
    const char *given = webhook->header(webhook->context, name);
    if (!forge->secret)
        return heddle_fail(error, HEDDLE_ERROR_NO_TOKEN, "webhooks are refused until forge.secret is set");
    if (!given || !*given)
        return heddle_fail(error, HEDDLE_ERROR_NO_TOKEN,
                           "it had no %s header; give the webhook its secret, and check that the forge is "
                           "of the type %s",
                           name, FORGE_TYPE_NAMES[forge->type]);
    g_autofree char *expected = expected_auth(webhook, forge);
    return same_in_constant_time(expected, given) ||
           heddle_fail(error, HEDDLE_ERROR_NO_TOKEN,
                       "its %s was wrong; give the webhook and forge.secret the same secret", name);
}

static json_t *read_plain_form(const GString *body, GError **error)
{
    g_autoptr(GHashTable) fields = g_uri_parse_params(body->str, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!fields) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body is neither a JSON object nor a form");
        return NULL;
    }
    json_t *object = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, fields);
    for (gpointer name, value; g_hash_table_iter_next(&each, &name, &value);)
        json_object_set_new(object, name, encode_text(value));
    return object;
}

static json_t *read_body(const GString *body, GError **error)
{
    g_autofree char *payload = payload_of(body);
    if (!payload)
        return read_plain_form(body, error);
    /* A commit message can hold any bytes. Invalid UTF-8 must not keep the push from being built. */
    g_autofree char *valid = g_utf8_make_valid(payload, -1);
    json_error_t problem;
    json_t *json = json_loads(valid, JSON_ALLOW_NUL, &problem);
    if (!json)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body is not JSON: %s, at line %d, column %d",
                    problem.text, problem.line, problem.column);
    return json;
}

ForgeEvent *webhook_read(const Webhook *webhook, const Forge *forge, GError **error)
{
    const char *name = FORGE_HEADERS[forge->type].event_header;
    const char *event = webhook->header(webhook->context, name);
    if (!event && forge->type != FORGE_GENERIC) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the request has no %s header", name);
        return NULL;
    }
    g_autoptr(json_t) body = read_body(webhook->body, error);
    return body ? webhook_payload_read(forge->type, event ? event : "push", body, error) : NULL;
}

char *webhook_id(const Webhook *webhook, const Forge *forge)
{
    const char *id = webhook->header(webhook->context, FORGE_HEADERS[forge->type].id_header);
    return id && *id ? g_strndup(id, LONGEST_ID) : NULL;
}
