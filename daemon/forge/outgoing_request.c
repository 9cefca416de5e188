#include "daemon/forge/outgoing_request.h"

#include "matrix/model/each.h"

#include <curl/curl.h>

#define LONGEST_PAUSE_SECONDS (2 * 3600)
/* The pause that GitHub asks for when its response names no time. */
#define UNSTATED_PAUSE_SECONDS 60
#define MOST_QUOTED 300
#define USUAL_MAX_RESPONSE_BYTES (64 * 1024)

OutgoingRequest *outgoing_request_new(char *url, char *authorization, json_t *body, char *text)
{
    OutgoingRequest *outgoing = g_new(OutgoingRequest, 1);
    *outgoing = (OutgoingRequest){.url = url,
                                  .authorization = authorization,
                                  .body = body ? encode_document(body) : NULL,
                                  .text = text,
                                  .max_response_bytes = USUAL_MAX_RESPONSE_BYTES};
    json_decref(body);
    if (outgoing->body)
        outgoing_request_set_digest(outgoing, url, outgoing->body);
    /* A forge applies its rate limit to each token, and a listener to each address. */
    const char *path = strchr(strstr(url, "://") + strlen("://"), '/');
    g_autofree char *counted = authorization && path
                                   ? g_strdup_printf("%.*s %s", (int)(path - url), url, authorization)
                                   : g_strdup(url);
    outgoing->limit_group = g_compute_checksum_for_string(G_CHECKSUM_SHA256, counted, -1);
    return outgoing;
}

void outgoing_request_free(OutgoingRequest *outgoing)
{
    g_free(outgoing->url);
    g_free(outgoing->authorization);
    g_free(outgoing->body);
    g_free(outgoing->text);
    g_free(outgoing->limit_group);
    g_free(outgoing->digest);
    g_free(outgoing->receipt);
    if (outgoing->hooks)
        outgoing->hooks->free_context(outgoing->context);
    g_free(outgoing);
}

void outgoing_request_set_digest(OutgoingRequest *outgoing, const char *place, const char *content)
{
    g_autofree char *request = g_strjoin(" ", place, content, NULL);
    g_free(outgoing->digest);
    outgoing->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, request, -1);
}

gboolean outgoing_request_is_in_receipt(const OutgoingRequest *outgoing, const char *receipt)
{
    return receipt && outgoing->digest && strstr(receipt, outgoing->digest);
}

OutgoingRequest *outgoing_request_take_next(GPtrArray *requests, const char *receipt)
{
    OutgoingRequest *next = NULL;
    g_autoptr(GString) delivered = g_string_new(NULL);
    EACH (OutgoingRequest, outgoing, requests) {
        if (outgoing_request_is_in_receipt(outgoing, receipt))
            g_string_append_printf(delivered, "%s%s", delivered->len ? " " : "", outgoing->digest);
        else if (!next)
            next = outgoing;
        else
            next->has_next = TRUE;
    }
    guint at;
    if (!g_ptr_array_find(requests, next, &at))
        return NULL;
    next = g_ptr_array_steal_index(requests, at);
    next->receipt = delivered->len ? g_strdup(delivered->str) : NULL;
    return next;
}

static gboolean is_used_up(const Response *response)
{
    return g_strcmp0(response->remaining, "0") == 0;
}

gboolean response_is_rate_limit(const Response *response)
{
    return response->status == 429 ||
           (response->status == 403 &&
            (response->retry_after || is_used_up(response) || strstr(response->body, "rate limit")));
}

SendResult response_classify(const Response *response)
{
    long status = response->status;
    /* GitLab refuses a pending or running state if the commit is in one already. That is the state we
     * want. */
    if (status / 100 == 2 || (status == 400 && strstr(response->body, "Cannot transition status")))
        return SEND_DELIVERED;
    if (status == 0 || status == 401 || status >= 500 || response_is_rate_limit(response))
        return SEND_UNREACHABLE;
    /* Other statuses, such as 409, can go away with time or after a setting is corrected. */
    return status == 400 || status == 410 || status == 413 || status == 422 ? SEND_REFUSED : SEND_RETRY;
}

gint64 response_paused_until(const Response *response, gint64 now)
{
    gint64 seconds = 0;
    if (response->retry_after) {
        if (!g_ascii_string_to_signed(response->retry_after, 10, 0, G_MAXINT64, &seconds, NULL))
            seconds = curl_getdate(response->retry_after, NULL) - now / 1000;
    } else if (is_used_up(response) && response->reset &&
               g_ascii_string_to_signed(response->reset, 10, 0, G_MAXINT64, &seconds, NULL)) {
        seconds -= now / 1000;
    } else if (response_is_rate_limit(response)) {
        seconds = UNSTATED_PAUSE_SECONDS;
    }
    return seconds > 0 ? now + MIN(seconds, LONGEST_PAUSE_SECONDS) * 1000 : 0;
}

static const char *advice_for(const Response *response, const OutgoingRequest *outgoing)
{
    if (response_is_rate_limit(response))
        return "that is its rate limit";
    if (response->status / 100 == 3)
        return "redirects are not followed, so give the address that it has moved to";
    /* GitHub says 404 for what a token may not do. */
    if (outgoing->advice && (response->status == 403 || response->status == 404))
        return outgoing->advice;
    if (outgoing->authorization && (response->status == 401 || response->status == 403))
        return "check that forge.token is current and may write commit statuses";
    if (outgoing->authorization && response->status == 404)
        return "check forge.api_url and forge.repo, and that forge.token can see the repository";
    return NULL;
}

/* GitHub's message is often only "Validation Failed". Each of its `errors` is a text or an object. */
static void append_errors(GString *message, const json_t *errors)
{
    size_t i;
    const json_t *item;
    json_array_foreach (errors, i, item) {
        const char *text = json_string_value(item) ?: peek_text(item, "message") ?: peek_text(item, "code");
        const char *field = peek_text(item, "message") ? NULL : peek_text(item, "field");
        if (text)
            g_string_append_printf(message, "%s%s%s%s", message->len ? ": " : "", field ?: "",
                                   field ? " " : "", text);
    }
}

char *response_explain(const Response *response, const OutgoingRequest *outgoing)
{
    g_autoptr(json_t) json = json_loads(response->body, 0, NULL);
    g_autoptr(GString) message = g_string_new(peek_text(json, "message"));
    append_errors(message, json_object_get(json, "errors"));
    /* Some servers quote the token that they rejected. */
    if (outgoing->authorization)
        g_string_replace(message, strrchr(outgoing->authorization, ' ') + 1, "***", 0);
    g_autofree char *quoted = g_utf8_make_valid(message->str, MIN((gssize)message->len, MOST_QUOTED));
    const char *advice = advice_for(response, outgoing);
    return g_strdup_printf("the server answered %ld%s%s%s%s", response->status, *quoted ? ": " : "", quoted,
                           advice ? "; " : "", advice ?: "");
}

gint64 back_off_ms(int failures, gint64 most_ms)
{
    return MIN((gint64)500 << CLAMP(failures, 1, 30), most_ms);
}
