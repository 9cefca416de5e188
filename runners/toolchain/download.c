#include "runners/toolchain/download.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/system/progress_bar.h"
#include "runners/system/proxy_variables.h"

#include <curl/curl.h>
#include <stdio.h>

#define SILENT_SECONDS 60L

typedef struct {
    FILE *file;
    GChecksum *checksum;
    gint64 bytes, max_bytes;
    ProgressBar bar;
    char failure[CURL_ERROR_SIZE];
} Download;

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    Download *transfer = context;
    transfer->bytes += (gint64)(size * count);
    g_checksum_update(transfer->checksum, (const guchar *)data, (gssize)(size * count));
    return transfer->bytes > transfer->max_bytes ? 0 : fwrite(data, size, count, transfer->file);
}

static int draw_bar(void *context, curl_off_t total, curl_off_t done, G_GNUC_UNUSED curl_off_t to_send,
                    G_GNUC_UNUSED curl_off_t sent)
{
    Download *transfer = context;
    progress_bar_draw(&transfer->bar, done, total);
    return 0;
}

static CURLcode perform(const char *url, Download *transfer, long *status)
{
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heddle/" HEDDLE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, SILENT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, draw_bar);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(curl);
    return result;
}

char *download_public_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO) : g_strdup(url);
}

char *download(const char *url, const char *path, gint64 max_bytes, const char *label, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    Download transfer = {fopen(path, "wbe"), checksum, 0, max_bytes, {.label = label}, ""};
    if (!transfer.file) {
        fs_fail(error, "write", path);
        return NULL;
    }
    long status = 0;
    CURLcode result = perform(url, &transfer, &status);
    /* libcurl quotes a proxy's address that it cannot parse. */
    g_autofree char *cause = g_strdup(*transfer.failure ? transfer.failure : curl_easy_strerror(result));
    proxy_variables_mask(&cause);
    gboolean written = !ferror(transfer.file);
    written &= fclose(transfer.file) == 0;

    g_autofree char *shown = download_public_url(url);
    /* Object stores answer 403 for what they do not hold. */
    gboolean absent = status == 404 || status == 403 || result == CURLE_FILE_COULDNT_READ_FILE;
    if (!written)
        fs_fail(error, "write", path);
    else if (transfer.bytes > max_bytes)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s is larger than %" G_GINT64_FORMAT " bytes", shown,
                    max_bytes);
    else if (result != CURLE_OK)
        heddle_fail(error, absent ? HEDDLE_ERROR_NOT_FOUND : HEDDLE_ERROR_UNAVAILABLE,
                    "cannot download %s: %s", shown, cause);

    progress_bar_end(&transfer.bar, transfer.bytes, result == CURLE_OK);
    return written && result == CURLE_OK ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}
