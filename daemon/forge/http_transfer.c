#include "daemon/forge/http_transfer.h"

#include "runners/checkout/credentials.h"

#define CONNECT_SECONDS 10L
#define TOTAL_SECONDS 30L

struct HttpTransfer {
    CURLM *transfers;
    CURL *curl;
    struct curl_slist *headers;
    GString *body;
    gsize max_bytes;
    CURLcode result;
    char *retry_after, *remaining, *reset;
    gpointer context;
};

static size_t keep_start(const char *data, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    HttpTransfer *transfer = context;
    g_string_append_len(transfer->body, data, (gssize)MIN(length, transfer->max_bytes - transfer->body->len));
    return length;
}

static void keep_header(const char *line, const char *name, char **value)
{
    if (!*value && g_ascii_strncasecmp(line, name, strlen(name)) == 0)
        *value = g_strstrip(g_strdup(line + strlen(name)));
}

static size_t on_header(const char *data, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    HttpTransfer *transfer = context;
    g_autofree char *line = g_strndup(data, length);
    /* GitLab's headers have no "X-" prefix. */
    const char *name = g_ascii_strncasecmp(line, "X-", 2) == 0 ? line + 2 : line;
    keep_header(name, "Retry-After:", &transfer->retry_after);
    keep_header(name, "RateLimit-Remaining:", &transfer->remaining);
    keep_header(name, "RateLimit-Reset:", &transfer->reset);
    return length;
}

HttpTransfer *http_transfer_start(CURLM *transfers, const OutgoingRequest *outgoing, gpointer context)
{
    HttpTransfer *transfer = g_new(HttpTransfer, 1);
    *transfer = (HttpTransfer){transfers, curl_easy_init(), .body = g_string_new(NULL),
                               .max_bytes = outgoing->max_response_bytes, .context = context};
    const char *headers[] = {"Content-Type: application/json", "Expect:", outgoing->authorization, NULL};
    for (const char **header = headers; *header; header++)
        transfer->headers = curl_slist_append(transfer->headers, *header);
    CURL *curl = transfer->curl;
    curl_easy_setopt(curl, CURLOPT_URL, outgoing->url);
    if (outgoing->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, outgoing->body);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, outgoing->method);
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)outgoing->never_repeated);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heddle/" HEDDLE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TOTAL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    if (credentials_ca_file())
        curl_easy_setopt(curl, CURLOPT_CAINFO, credentials_ca_file());
    if (g_str_has_prefix(outgoing->url, "http://127."))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_multi_add_handle(transfers, curl);
    return transfer;
}

void http_transfer_free(HttpTransfer *transfer)
{
    curl_multi_remove_handle(transfer->transfers, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    g_string_free(transfer->body, TRUE);
    g_free(transfer->retry_after);
    g_free(transfer->remaining);
    g_free(transfer->reset);
    g_free(transfer);
}

gpointer http_transfer_take_finished(CURLM *transfers)
{
    int left;
    const CURLMsg *message = curl_multi_info_read(transfers, &left);
    if (!message)
        return NULL;
    char *private = NULL;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
    HttpTransfer *transfer = (HttpTransfer *)private;
    transfer->result = message->data.result;
    return transfer->context;
}

Response http_transfer_response(HttpTransfer *transfer)
{
    long status = 0, sent_bytes = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    return status >= 200
               ? (Response){status,
                            transfer->body->str,
                            transfer->retry_after,
                            transfer->remaining,
                            transfer->reset,
                            FALSE}
               : (Response){.body = curl_easy_strerror(transfer->result), .unsent = sent_bytes == 0};
}
