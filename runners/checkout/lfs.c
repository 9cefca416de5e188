#include "runners/checkout/lfs.h"

#include <string.h>
#include <sys/stat.h>

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/checkout/anonymous_fetch.h"
#include "runners/checkout/file_content.h"
#include "runners/checkout/lfs_client.h"
#include "runners/checkout/private_objects.h"

#define POINTER_START "version https://git-lfs.github.com/spec/v1"
#define POINTER_MIN_BYTES 120
#define POINTER_MAX_BYTES 1024
#define MAX_NAMED 5

typedef struct {
    LfsObject object; /* must be first, so that an LfsPointer is also an LfsObject */
    const char *path;
    gboolean declared; /* by filter=lfs in .gitattributes */
} LfsPointer;

static gboolean parse_pointer(const char *bytes, gsize length, LfsObject *object)
{
    if (length < POINTER_MIN_BYTES || length >= POINTER_MAX_BYTES ||
        memcmp(bytes, POINTER_START, strlen(POINTER_START)) != 0)
        return FALSE;
    g_autofree char *text = g_strndup(bytes, length);
    g_auto(GStrv) parts =
        g_regex_split_simple("\noid sha256:([0-9a-f]{64})\r?\nsize (\\d{1,18})\\s*$", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return FALSE;
    g_strlcpy(object->oid, parts[1], sizeof object->oid);
    object->size = g_ascii_strtoll(parts[2], NULL, 10);
    return TRUE;
}

gboolean lfs_is_pointer(const char *text, gsize length)
{
    LfsObject object;
    return parse_pointer(text, length, &object);
}

gboolean lfs_points_to(const char *text, gsize length, const char *sha256)
{
    LfsObject object;
    return parse_pointer(text, length, &object) && g_str_equal(object.oid, sha256);
}

static gboolean is_pointer(const Clone *clone, LfsPointer *pointer)
{
    const char *path = pointer->path;
    g_autofree char *file = clone_path(clone, path);
    g_autofree char *text = NULL;
    gsize length = 0;
    struct stat status;
    if (lstat(file, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size >= POINTER_MAX_BYTES ||
        !g_file_get_contents(file, &text, &length, NULL) || !parse_pointer(text, length, &pointer->object) ||
        !clone_holds(clone, path))
        return FALSE;

    /* Attributes can get lost, for example when a folder is copied. So a file that looks like a pointer
     * counts as one, unless its attributes say otherwise. */
    const char *filter = NULL;
    git_attr_get(&filter, clone->copy ? clone->copy : clone->revision->repository, GIT_ATTR_CHECK_NO_SYSTEM,
                 path, "filter");
    pointer->declared = git_attr_value(filter) == GIT_ATTR_VALUE_STRING && g_str_equal(filter, "lfs");
    return pointer->declared || git_attr_value(filter) == GIT_ATTR_VALUE_UNSPECIFIED;
}

/* Replaces the pointers whose files the store has intact, and drops them from the list. */
static gboolean take_from(const char *store, const Clone *clone, GPtrArray *pointers, GError **error)
{
    for (guint i = pointers->len; i-- > 0;) {
        const LfsPointer *pointer = pointers->pdata[i];
        g_autofree char *stored = lfs_object_path(store, &pointer->object);
        g_autofree char *sha256 = file_content_sha256(stored, NULL);
        if (g_strcmp0(sha256, pointer->object.oid) != 0)
            continue;
        g_autofree char *file = clone_path(clone, pointer->path);
        if (!file_content_copy(stored, file, 0644, error))
            return FALSE;
        g_ptr_array_remove_index(pointers, i);
    }
    return TRUE;
}

static char *server_in_lfsconfig(const Clone *clone)
{
    g_autofree char *file = clone_path(clone, ".lfsconfig");
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) url = {0};
    if (!clone_holds(clone, ".lfsconfig") || git_config_open_ondisk(&config, file) < 0 ||
        (git_config_get_string_buf(&url, config, "lfs.url") < 0 &&
         git_config_get_string_buf(&url, config, "remote.origin.lfsurl") < 0))
        return NULL;
    return g_strdup(url.ptr);
}

/* A forge serves LFS over HTTP(S) next to the repository, whichever transport the repository uses. */
static char *server_beside(const RepoUrl *url)
{
    if (url->transport == TRANSPORT_PATH)
        return NULL;
    g_autofree char *path = g_canonicalize_filename(url->text + url->path_at, "/");
    g_autofree char *site = url->transport == TRANSPORT_HTTP || url->transport == TRANSPORT_HTTPS
                                ? g_strndup(url->text, url->path_at)
                                : g_strconcat("https://", url->host, NULL);
    return g_strconcat(site, path, g_str_has_suffix(path, ".git") ? "" : ".git", "/info/lfs", NULL);
}

static RepoUrl *find_server(const Clone *clone, GError **error)
{
    if (!clone_check_settings(clone, ".lfsconfig", error))
        return NULL;
    g_autoptr(RepoUrl) upstream = clone_upstream(clone);
    g_autofree char *text = server_in_lfsconfig(clone);
    if (!text && !(text = server_beside(upstream ? upstream : clone->url))) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s has no intact copy and names no server. Run `git lfs fetch --all` there",
                    clone->url->text);
        return NULL;
    }
    g_autoptr(RepoUrl) server = repo_url_parse(text, error);
    if (!server || server->transport == TRANSPORT_HTTP || server->transport == TRANSPORT_HTTPS)
        return g_steal_pointer(&server);
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the server in .lfsconfig must have an http(s):// URL");
    return NULL;
}

static gboolean download_as(const CheckoutRequest *request, const Clone *clone, GPtrArray *pointers,
                            GError **error)
{
    g_autofree char *store = g_build_filename(request->mirrors, "lfs", NULL);
    if (!take_from(store, clone, pointers, error))
        return FALSE;
    if (!pointers->len)
        return TRUE;
    g_autoptr(RepoUrl) server = find_server(clone, error);
    gboolean whole = server && lfs_download(request, server, pointers, store, error);
    /* Do this after a failure too, so that the error names only the missing files. */
    return take_from(store, clone, pointers, whole ? error : NULL) && whole &&
           (!pointers->len ||
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s is damaged: delete it", store));
}

static gboolean download(const Clone *clone, GPtrArray *pointers, GError **error)
{
    const Checkout *checkout = clone->checkout;
    gboolean asks = anonymous_fetch_is_wanted(checkout);
    EACH (const LfsObject, object, pointers)
        asks = asks && !private_objects_has(checkout, clone->url, object->oid);
    g_autofree char *mirrors = NULL;
    CheckoutRequest anonymous = anonymous_fetch_request(checkout, &mirrors);
    if (asks && (download_as(&anonymous, clone, pointers, NULL) || !pointers->len))
        return TRUE;
    checkout->facts->has_private_files = TRUE;
    const LfsObject refused = *(const LfsObject *)pointers->pdata[0];
    if (!download_as(checkout->request, clone, pointers, error))
        return FALSE;
    if (asks)
        private_objects_add(checkout, clone->url, refused.oid);
    return TRUE;
}

static char *names_of(const GPtrArray *pointers)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < MIN(pointers->len, MAX_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", ((const LfsPointer *)pointers->pdata[i])->path);
    if (pointers->len > MAX_NAMED)
        g_string_append_printf(names, " and %u more", pointers->len - MAX_NAMED);
    return g_string_free(names, FALSE);
}

gboolean lfs_resolve(const Clone *clone, const GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) pointers = g_ptr_array_new_with_free_func(g_free);
    EACH (const char, path, paths) {
        LfsPointer pointer = {.path = path};
        if (is_pointer(clone, &pointer))
            g_ptr_array_add(pointers, g_memdup2(&pointer, sizeof pointer));
    }

    const char *home = git_repository_commondir(clone->revision->repository);
    g_autofree char *own_store = home ? g_build_filename(home, "lfs", "objects", NULL) : NULL;
    if ((!own_store || take_from(own_store, clone, pointers, error)) &&
        (!pointers->len || download(clone, pointers, error)))
        return TRUE;
    g_autofree char *names = names_of(pointers);
    const LfsPointer *first = pointers->pdata[0];
    g_prefix_error(error, "cannot get the Git LFS file%s %s%s: ", text_plural(pointers->len), names,
                   first->declared ? "" : " (to keep a pointer as text, give it -filter in .gitattributes)");
    return FALSE;
}
