#include "runners/checkout/lfs_client.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/checkout/credentials.h"
#include "runners/checkout/fork_guard.h"
#include "runners/checkout/http_client.h"

#define MEDIA_TYPE "application/vnd.git-lfs+json"
#define BATCH_OBJECTS 100
#define REPLY_MAX_BYTES (4 * 1024 * 1024)
#define MAX_REDIRECTS 5L

/* One HTTP request. The reply goes to `file` if that is open, else to `text`. */
typedef struct {
    CURL *curl;
    const char *url;
    struct curl_slist *headers;
    gint64 bytes_left; /* how many more bytes the reply may have */
    GString *text;
    int file;
    int write_errno;
    GChecksum *checksum;
} LfsTransfer;

typedef struct {
    const CheckoutRequest *request;
    const RepoUrl *server;
    const char *store;
    ForkGuard *guard;
    CURL *curl;        /* one for all requests, which then share a connection */
    gboolean given_up; /* the server failed, so do not wait for it again for each file */
} LfsClient;

static void transfer_clear(LfsTransfer *transfer)
{
    curl_slist_free_all(transfer->headers);
    g_string_free(transfer->text, TRUE);
    g_checksum_free(transfer->checksum);
    if (transfer->file >= 0)
        close(transfer->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LfsTransfer, transfer_clear)

char *lfs_object_path(const char *store, const LfsObject *object)
{
    return g_strdup_printf("%s/%.2s/%.2s/%s", store, object->oid, object->oid + 2, object->oid);
}

static size_t receive(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *payload)
{
    LfsTransfer *transfer = payload;
    if ((transfer->bytes_left -= (gint64)length) < 0)
        return 0;
    if (transfer->file < 0) {
        g_string_append_len(transfer->text, bytes, (gssize)length);
        return length;
    }
    g_checksum_update(transfer->checksum, (const guchar *)bytes, (gssize)length);
    errno = ENOSPC; /* what a short write means */
    if (write(transfer->file, bytes, length) == (ssize_t)length)
        return length;
    transfer->write_errno = errno;
    return 0;
}

static LfsTransfer transfer_begin(const LfsClient *client, const char *url, gint64 bytes_left)
{
    CURL *curl = client->curl;
    long silence = client->request->silence_seconds;
    http_client_begin(curl, url);
    fork_guard_attach(client->guard, curl);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heddle/" HEDDLE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, silence);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silence);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    /* libcurl sends no login to the host that it is redirected to. */
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_POSTREDIR, (long)CURL_REDIR_POST_ALL);
    return (LfsTransfer){curl,
                         url,
                         .bytes_left = bytes_left,
                         .text = g_string_new(NULL),
                         .file = -1,
                         .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
}

static void add_header(LfsTransfer *transfer, const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);
    if (!strpbrk(line, "\r\n"))
        transfer->headers = curl_slist_append(transfer->headers, line);
}

static void add_login(const LfsClient *client, LfsTransfer *transfer, const RepoUrl *url)
{
    g_autoptr(Credentials) credentials = credentials_for(client->request, url);
    if (!credentials->username)
        return;
    curl_easy_setopt(transfer->curl, CURLOPT_USERNAME, credentials->username);
    curl_easy_setopt(transfer->curl, CURLOPT_PASSWORD, credentials->password ? credentials->password : "");
}

/* Messages name the server and never the download's URL, which may hold a token. */
static gboolean transfer_run(LfsClient *client, LfsTransfer *transfer, GError **error)
{
    curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(transfer->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(transfer->curl, CURLOPT_WRITEDATA, transfer);
    CURLcode result = curl_easy_perform(transfer->curl);
    if (result == CURLE_OK)
        return TRUE;

    const char *server = client->server->text;
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    gboolean answered = result == CURLE_HTTP_RETURNED_ERROR && !http_client_proxy_wants_login(transfer->curl);
    client->given_up = transfer->bytes_left >= 0 && !answered;
    if (transfer->write_errno)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write to %s: %s", client->store,
                           g_strerror(transfer->write_errno));
    if (transfer->bytes_left < 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "%s sent more bytes than it should have. Upload the file again", server);
    g_autofree char *refusal = fork_guard_explain(client->guard, result);
    if (refusal)
        return heddle_fail(error, HEDDLE_ERROR_FORBIDDEN, "%s: %s", server, refusal);
    if (!answered) {
        g_autofree char *why = http_client_explain(
            transfer->curl, result, transfer->url,
            "Check that this machine can reach the server, or name another as lfs.url in .lfsconfig");
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s: %s", server, why);
    }
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s answered with status %ld. %s", server, status,
                       status == 401 || status == 403
                           ? "Give the project's credentials a password or token that may read its LFS files"
                           : "Check that it serves LFS, or name another server as lfs.url in .lfsconfig");
}

static json_t *ask_for(LfsClient *client, LfsObject *const *objects, guint count, GError **error)
{
    json_t *wanted = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(
            wanted, json_pack("{ss sI}", "oid", objects[i]->oid, "size", (json_int_t)objects[i]->size));
    g_autoptr(json_t) question =
        json_pack("{ss s[s] so}", "operation", "download", "transfers", "basic", "objects", wanted);
    g_autofree char *body = encode_document(question);

    g_autofree char *url = g_build_path("/", client->server->text, "objects/batch", NULL);
    g_auto(LfsTransfer) transfer = transfer_begin(client, url, REPLY_MAX_BYTES);
    add_header(&transfer, "Accept", MEDIA_TYPE);
    add_header(&transfer, "Content-Type", MEDIA_TYPE);
    add_login(client, &transfer, client->server);
    curl_easy_setopt(transfer.curl, CURLOPT_POSTFIELDS, body);
    if (!transfer_run(client, &transfer, error))
        return NULL;

    json_t *reply = json_loadb(transfer.text->str, transfer.text->len, 0, NULL);
    if (!reply)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s is not an LFS server: name the right one as lfs.url in .lfsconfig",
                    client->server->text);
    return reply;
}

/* Uses the login headers that the server gave for the download. If it gave none, a download from the same
 * host gets the login of the batch request. */
static void authorize(const LfsClient *client, LfsTransfer *transfer, const json_t *action)
{
    const char *name;
    json_t *value, *headers = json_object_get(action, "header");
    json_object_foreach (headers, name, value)
        add_header(transfer, name, json_is_string(value) ? json_string_value(value) : "");

    g_autoptr(RepoUrl) url = repo_url_parse(peek_text(action, "href"), NULL);
    if (url && !json_object_size(headers) && repo_url_is_own_host(client->server, url))
        add_login(client, transfer, url);
}

static gboolean save(LfsClient *client, LfsTransfer *transfer, const LfsObject *object, GError **error)
{
    g_autofree char *path = lfs_object_path(client->store, object);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    if (g_mkdir_with_parents(folder, 0700) < 0 ||
        (transfer->file = g_mkstemp_full(draft, O_WRONLY, 0600)) < 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write to %s: %s", folder,
                           g_strerror(errno));

    gboolean saved = transfer_run(client, transfer, error);
    if (saved && !g_str_equal(g_checksum_get_string(transfer->checksum), object->oid))
        saved = heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                            "what %s sent does not have the SHA-256 in the pointer. Upload the file again",
                            client->server->text);
    if (!saved || rename(draft, path) < 0)
        unlink(draft);
    return saved;
}

static const json_t *answer_about(const json_t *reply, const LfsObject *object)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(reply, "objects"), i, item)
        if (g_strcmp0(peek_text(item, "oid"), object->oid) == 0)
            return item;
    return NULL;
}

static gboolean download(LfsClient *client, const LfsObject *object, const json_t *answer, GError **error)
{
    const json_t *action = json_object_get(json_object_get(answer, "actions"), "download");
    const char *refusal = peek_text(json_object_get(answer, "error"), "message");
    if (!peek_text(action, "href"))
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "%s offers no download (%.200s). Upload the files with `git lfs push --all origin`",
            client->server->text, refusal ? refusal : "it gives no reason");

    g_auto(LfsTransfer) transfer = transfer_begin(client, peek_text(action, "href"), object->size);
    authorize(client, &transfer, action);
    return save(client, &transfer, object, error);
}

/* Continues after a file that the server lacks or sends wrong, and keeps the first error. */
static void download_batch(LfsClient *client, LfsObject *const *objects, guint count, GError **first)
{
    g_autoptr(json_t) reply = ask_for(client, objects, count, *first ? NULL : first);
    client->given_up = !reply;
    for (guint i = 0; i < count && !client->given_up; i++)
        download(client, objects[i], answer_about(reply, objects[i]), *first ? NULL : first);
}

gboolean lfs_download(const CheckoutRequest *request, const RepoUrl *server, const GPtrArray *objects,
                      const char *store, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    EACH (LfsObject, object, objects)
        if (g_hash_table_add(seen, object->oid))
            g_ptr_array_add(distinct, object);

    g_auto(ForkGuard) guard = {0};
    if (!fork_guard_init(&guard, request, server, error))
        return FALSE;
    LfsClient client = {request, server, store, &guard, .curl = curl_easy_init()};
    if (!client.curl)
        return heddle_fail(error, HEDDLE_ERROR_INTERNAL, "cannot start libcurl");
    GError *first = NULL;
    for (guint i = 0; i < distinct->len && !client.given_up; i += BATCH_OBJECTS)
        download_batch(&client, (LfsObject **)distinct->pdata + i, MIN(distinct->len - i, BATCH_OBJECTS),
                       &first);
    curl_easy_cleanup(client.curl);
    if (first)
        g_propagate_error(error, first);
    return !first;
}
