/* This library is loaded into CMake. With no hash to check, file(DOWNLOAD) downloads at every configure, and
 * with no network it leaves an empty file in place of what the fetch step got. So in the fetch step this
 * keeps a copy of each download, and in later steps it sends libcurl to that copy.
 *
 * CMake makes one transfer at a time, with a new handle for each. */
#include "runners/shim/downloads/downloads.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_setopt

/* An image's glibc may be older than 2.34, which gave dlsym a new version. */
#ifdef __x86_64__
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");
#else
__asm__(".symver dlsym, dlsym@GLIBC_2.17");
#endif

static char folder[PATH_MAX / 2];
static bool recording;

static struct {
    CURL *curl;
    uint64_t url_hash; /* 0 unless this downloads a whole file from a network */
    curl_write_callback write;
    FILE *copy;
} transfer;

/* The programs that CMake starts, such as compilers, get neither this library nor its variables. */
__attribute__((constructor)) static void take_settings(void)
{
    recording = getenv(DOWNLOADS_RECORD) != NULL;
    const char *given = getenv(recording ? DOWNLOADS_RECORD : DOWNLOADS_REPLAY);
    const char *preload = getenv("LD_PRELOAD"), *others = preload ? strchr(preload, ':') : NULL;
    snprintf(folder, sizeof folder, "%s", given ? given : "");
    unsetenv(recording ? DOWNLOADS_RECORD : DOWNLOADS_REPLAY);
    if (others)
        setenv("LD_PRELOAD", others + 1, 1);
    else
        unsetenv("LD_PRELOAD");
}

/* FNV-1a. A file's name must not show the URL, which may hold a secret. */
static uint64_t hash_url(const char *url)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *url; url++)
        hash = (hash ^ (unsigned char)*url) * 0x100000001b3;
    return hash;
}

static CURLcode set_option(CURL *curl, CURLoption option, void *value)
{
    CURLcode (*real)(CURL *, CURLoption, ...) = dlsym(RTLD_NEXT, "curl_easy_setopt");
    return real(curl, option, value);
}

/* On x86_64 and aarch64, a long and a pointer are passed alike. */
CURLcode curl_easy_setopt(CURL *curl, CURLoption option, ...)
{
    va_list arguments;
    va_start(arguments, option);
    void *value = va_arg(arguments, void *);
    va_end(arguments);
    if (option == CURLOPT_URL) {
        transfer.curl = curl;
        transfer.url_hash = value && strncmp(value, "file:", strlen("file:")) != 0 ? hash_url(value) : 0;
    } else if (option == CURLOPT_WRITEFUNCTION) {
        transfer.write = (curl_write_callback)value;
    } else if (option == CURLOPT_RANGE || option == CURLOPT_INFILESIZE ||
               option == CURLOPT_INFILESIZE_LARGE || option == CURLOPT_POSTFIELDS) {
        transfer.url_hash = 0;
    }
    return set_option(curl, option, value);
}

static size_t write_with_copy(char *data, size_t size, size_t count, void *context)
{
    return fwrite(data, 1, size * count, transfer.copy) == size * count
               ? transfer.write(data, size, count, context)
               : 0;
}

static CURLcode perform(CURL *curl)
{
    CURLcode (*real)(CURL *) = dlsym(RTLD_NEXT, "curl_easy_perform");
    return real(curl);
}

static CURLcode record(CURL *curl, const char *path)
{
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%d", path, getpid());
    mkdir(folder, 0755);
    if (!(transfer.copy = fopen(draft, "we")))
        return CURLE_WRITE_ERROR;
    set_option(curl, CURLOPT_WRITEFUNCTION, (void *)write_with_copy);
    CURLcode result = perform(curl);
    set_option(curl, CURLOPT_WRITEFUNCTION, (void *)transfer.write);
    bool closed = fclose(transfer.copy) == 0;
    if (result == CURLE_OK && (!closed || rename(draft, path) != 0))
        result = CURLE_WRITE_ERROR;
    unlink(draft);
    return result;
}

/* The file goes by its descriptor, since its path might need escapes in a URL. */
static CURLcode replay(CURL *curl, const char *path)
{
    FILE *copy = fopen(path, "re");
    if (!copy)
        return perform(curl);
    char url[64];
    snprintf(url, sizeof url, "file:///proc/self/fd/%d", fileno(copy));
    set_option(curl, CURLOPT_URL, url);
    CURLcode result = perform(curl);
    fclose(copy);
    return result;
}

CURLcode curl_easy_perform(CURL *curl)
{
    if (!*folder || curl != transfer.curl || !transfer.url_hash || !transfer.write)
        return perform(curl);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64, folder, transfer.url_hash);
    return recording ? record(curl, path) : replay(curl, path);
}
