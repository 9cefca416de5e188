#include "runners/checkout/smart_http.h"

#include <git2/sys/transport.h>

#include "runners/checkout/http_client.h"

#define MAX_REDIRECTS 15
#define POLL_MILLISECONDS 1000
#define REFS_PATH "/info/refs"
/* Some forges use this protocol only with a client whose name begins with "git/". */
#define USER_AGENT "git/2.0 (heddle " HEDDLE_VERSION ")"

typedef struct {
    const char *path;
    const char *request_header; /* NULL for a GET */
    const char *reply_type;
} GitService;

static const GitService LIST_REFS = {REFS_PATH "?service=git-upload-pack", NULL,
                                     "application/x-git-upload-pack-advertisement"};
static const GitService UPLOAD_PACK = {"/git-upload-pack",
                                       "Content-Type: application/x-git-upload-pack-request",
                                       "application/x-git-upload-pack-result"};

typedef struct {
    git_smart_subtransport parent;
    SmartHttp *http;
    CURLM *multi;
    CURL *curl;        /* one for all requests, which libgit2 makes in turn */
    RepoUrl *moved_to; /* or NULL */
    long login_method; /* 0 until the server asks for a login */
} SmartHttpClient;

/* One request and its reply. libgit2 writes the whole request before it reads. */
typedef struct {
    git_smart_subtransport_stream parent;
    SmartHttpClient *client;
    const GitService *service;
    char *url; /* NULL until it is sent */
    struct curl_slist *headers;
    GString *body;
    GString *unread;
    gboolean ended;
    CURLcode result;
} SmartHttpRequest;

static const RepoUrl *repository_url(const SmartHttpClient *client)
{
    return client->moved_to ? client->moved_to : client->http->auth->url;
}

/* Takes ownership of `why`. */
static gboolean fail(const SmartHttpClient *client, char *why)
{
    g_free(client->http->failure);
    client->http->failure = why;
    return FALSE;
}

static gboolean fail_in_transfer(const SmartHttpRequest *request)
{
    char *refusal = fork_guard_explain(request->client->http->guard, request->result);
    if (refusal)
        return fail(request->client, refusal);
    return fail(request->client,
                http_client_explain(request->client->curl, request->result, request->url,
                                    "Check the URL, and that this machine can reach the server"));
}

static size_t receive(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *payload)
{
    g_string_append_len(((SmartHttpRequest *)payload)->unread, bytes, (gssize)length);
    return length;
}

static void send_request(SmartHttpRequest *request)
{
    const SmartHttpClient *client = request->client;
    CURL *curl = client->curl;
    curl_multi_remove_handle(client->multi, curl);
    g_free(request->url);
    request->url = g_build_path("/", repository_url(client)->text, request->service->path, NULL);
    g_string_truncate(request->unread, 0);
    request->ended = FALSE;
    request->result = CURLE_OK;

    http_client_begin(curl, request->url);
    fork_guard_attach(client->http->guard, curl);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, USER_AGENT);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request);
    if (request->service->request_header) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body->str);
    }
    if (client->login_method) {
        const Credentials *credentials = client->http->auth->credentials;
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, client->login_method);
        curl_easy_setopt(curl, CURLOPT_USERNAME, credentials->username);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, credentials->password ? credentials->password : "");
    }
    curl_multi_add_handle(client->multi, curl);
}

/* Waits until there is unread reply data, or the transfer has ended. The watchdog limits the wait. */
static void wait_for_bytes(SmartHttpRequest *request)
{
    CURLM *multi = request->client->multi;
    while (request->unread->len == 0 && !request->ended) {
        int running = 0;
        if (curl_multi_perform(multi, &running) != CURLM_OK || running == 0) {
            const CURLMsg *end = curl_multi_info_read(multi, &(int){0});
            request->result = end ? end->data.result : CURLE_FAILED_INIT;
            request->ended = TRUE;
        } else if (request->unread->len == 0) {
            curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL);
        }
    }
}

/* A login is sent only once the server asks for one, and is not tried again after a refusal. */
static gboolean answer_challenge(SmartHttpClient *client)
{
    GitAuth *auth = client->http->auth;
    if (client->login_method || !auth->credentials->username)
        return fail(client, auth_explain(auth));
    long methods = 0;
    curl_easy_getinfo(client->curl, CURLINFO_HTTPAUTH_AVAIL, &methods);
    client->login_method =
        !(methods & CURLAUTH_BASIC) && (methods & CURLAUTH_NTLM) ? CURLAUTH_NTLM : CURLAUTH_BASIC;
    auth->offered = TRUE;
    return TRUE;
}

/* libcurl knows where a redirect leads once the reply has ended. The handle owns the result. */
static const char *read_location(SmartHttpRequest *request)
{
    while (!request->ended) {
        g_string_truncate(request->unread, 0);
        wait_for_bytes(request);
    }
    const char *location = NULL;
    curl_easy_getinfo(request->client->curl, CURLINFO_REDIRECT_URL, &location);
    return location;
}

/* The repository whose list of refs is at `location`, or NULL. */
static RepoUrl *parse_location(const char *location)
{
    g_autofree char *text = g_strndup(location, strcspn(location, "?#"));
    if (g_str_has_suffix(text, REFS_PATH))
        text[strlen(text) - strlen(REFS_PATH)] = '\0';
    return repo_url_parse(text, NULL);
}

/* Never follows from HTTPS to HTTP. If there is a login, never follows to another host. */
static gboolean follow_redirect(SmartHttpClient *client, const char *location)
{
    const RepoUrl *from = repository_url(client);
    g_autoptr(RepoUrl) to = parse_location(location);
    gboolean as_secure = to && (to->transport == TRANSPORT_HTTPS || to->transport == from->transport);
    if (!as_secure || (client->http->auth->credentials->username && !g_str_equal(to->host, from->host)))
        return fail(client, g_strdup_printf("cannot follow its redirect to %s. Give the project the URL that "
                                            "the repository has moved to",
                                            to ? to->text : "an address that is no repository's"));
    repo_url_free(client->moved_to);
    client->moved_to = g_steal_pointer(&to);
    return TRUE;
}

static gboolean check_reply(const SmartHttpRequest *request, long status)
{
    const SmartHttpClient *client = request->client;
    const char *type = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_CONTENT_TYPE, &type);
    if (status != 200)
        return fail(client,
                    g_strdup_printf("the server, or a proxy on the way, answered with status %ld. %s", status,
                                    status >= 500 ? "Try again later"
                                                  : "Check the URL, and that it may be read from here"));
    if (!type || !g_str_has_prefix(type, request->service->reply_type))
        return fail(client,
                    g_strdup("the answer is not in git's smart HTTP protocol. Check the URL, and that "
                             "it does not lead to a page for signing in"));
    return TRUE;
}

/* Sends the request, and repeats it for logins and redirects until the final reply starts. */
static gboolean open_reply(SmartHttpRequest *request)
{
    SmartHttpClient *client = request->client;
    for (int redirects = 0;;) {
        send_request(request);
        wait_for_bytes(request);
        watchdog_feed(client->http->watchdog);
        if (request->result != CURLE_OK || http_client_proxy_wants_login(client->curl))
            return fail_in_transfer(request);

        long status = 0;
        curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
        if (status == 401) {
            if (!answer_challenge(client))
                return FALSE;
            continue;
        }
        const char *location =
            status / 100 == 3 && request->service == &LIST_REFS ? read_location(request) : NULL;
        if (!location)
            return check_reply(request, status);
        if (++redirects > MAX_REDIRECTS)
            return fail(client, g_strdup("it redirects in a circle. Give the project the URL that the "
                                         "repository has moved to"));
        if (!follow_redirect(client, location))
            return FALSE;
    }
}

static int request_read(git_smart_subtransport_stream *stream, char *buffer, size_t size, size_t *length)
{
    SmartHttpRequest *request = (SmartHttpRequest *)stream;
    *length = 0;
    if (!request->url && !open_reply(request))
        return GIT_ERROR;
    wait_for_bytes(request);
    if (request->unread->len == 0 && request->result != CURLE_OK) {
        fail_in_transfer(request);
        return GIT_ERROR;
    }
    *length = MIN(size, request->unread->len);
    memcpy(buffer, request->unread->str, *length);
    g_string_erase(request->unread, 0, (gssize)*length);
    return 0;
}

static int request_write(git_smart_subtransport_stream *stream, const char *bytes, size_t length)
{
    g_string_append_len(((SmartHttpRequest *)stream)->body, bytes, (gssize)length);
    return 0;
}

static void request_free(git_smart_subtransport_stream *stream)
{
    SmartHttpRequest *request = (SmartHttpRequest *)stream;
    curl_multi_remove_handle(request->client->multi, request->client->curl);
    curl_slist_free_all(request->headers);
    g_string_free(request->body, TRUE);
    g_string_free(request->unread, TRUE);
    g_free(request->url);
    g_free(request);
}

static struct curl_slist *headers_for(const GitService *service)
{
    /* A proxy must not answer with cached refs. */
    struct curl_slist *headers = curl_slist_append(NULL, "Pragma: no-cache");
    if (!service->request_header)
        return headers;
    g_autofree char *accept = g_strconcat("Accept: ", service->reply_type, NULL);
    headers = curl_slist_append(headers, accept);
    headers = curl_slist_append(headers, "Expect:");
    return curl_slist_append(headers, service->request_header);
}

static int request_new(git_smart_subtransport_stream **out, git_smart_subtransport *client,
                       G_GNUC_UNUSED const char *url, git_smart_service_t action)
{
    g_return_val_if_fail(action == GIT_SERVICE_UPLOADPACK_LS || action == GIT_SERVICE_UPLOADPACK, GIT_ERROR);
    const GitService *service = action == GIT_SERVICE_UPLOADPACK ? &UPLOAD_PACK : &LIST_REFS;
    SmartHttpRequest *request = g_new(SmartHttpRequest, 1);
    *request = (SmartHttpRequest){
        .parent = {client, request_read, request_write, request_free},
        .client = (SmartHttpClient *)client,
        .service = service,
        .headers = headers_for(service),
        .body = g_string_new(NULL),
        .unread = g_string_new(NULL),
    };
    *out = &request->parent;
    return 0;
}

static int client_close(G_GNUC_UNUSED git_smart_subtransport *subtransport)
{
    return 0;
}

static void client_free(git_smart_subtransport *subtransport)
{
    SmartHttpClient *client = (SmartHttpClient *)subtransport;
    curl_easy_cleanup(client->curl);
    curl_multi_cleanup(client->multi);
    repo_url_free(client->moved_to);
    g_free(client);
}

static int client_new(git_smart_subtransport **out, G_GNUC_UNUSED git_transport *owner, void *http)
{
    SmartHttpClient *client = g_new(SmartHttpClient, 1);
    *client = (SmartHttpClient){{request_new, client_close, client_free}, http, .curl = curl_easy_init()};
    client->multi = curl_multi_init();
    if (!client->curl || !client->multi) {
        fail(client, g_strdup("cannot start libcurl"));
        client_free(&client->parent);
        return GIT_ERROR;
    }
    *out = &client->parent;
    return 0;
}

int smart_http_transport(git_transport **out, git_remote *remote, SmartHttp *http)
{
    return git_transport_smart(out, remote,
                               &(git_smart_subtransport_definition){client_new, .rpc = TRUE, .param = http});
}
