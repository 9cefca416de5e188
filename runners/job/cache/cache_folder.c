#include "runners/job/cache/cache_folder.h"

#include "matrix/model/each.h"
#include "runners/job/cache/cache_scope.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNUSED_SECONDS (7L * 24 * 60 * 60)
#define ABANDONED_SECONDS (30L * 24 * 60 * 60)
/* Where Heddle 0.1 kept results. Any branch could write them. */
#define UNSCOPED "{compiles,compiles-with-secrets,cells}"

char *cache_folder_path(const CacheOptions *options, const char *scope, const char *part)
{
    return g_build_filename(options->folder, CACHE_SCOPES, scope, part, NULL);
}

char *cache_folder_record_path(const char *folder, const char *ref)
{
    g_autofree char *prefix = cache_scope_prefix(ref);
    return g_strdup_printf("%s/" CACHE_BRANCHES "/%srecord.json", folder, prefix);
}

static void close_lock(gpointer lock)
{
    close(*(int *)lock);
}

/* Returns -1 if the folder cannot be made. */
static int lock_scope(const char *path)
{
    while (workspace_make_folder(path, NULL)) {
        int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct stat status;
        if (lock < 0 && errno == ENOENT)
            continue;
        /* The folder may have been removed while this waited for the lock. */
        if (lock < 0 || flock(lock, LOCK_SH) != 0 || fstat(lock, &status) != 0 || status.st_nlink > 0)
            return lock;
        close(lock);
    }
    return -1;
}

GArray *cache_folder_lock(const CacheOptions *options)
{
    GArray *locks = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(locks, close_lock);
    for (GStrv scope = options->scopes; options->size && scope && *scope; scope++) {
        g_autofree char *path = cache_folder_path(options, *scope, NULL);
        int lock = lock_scope(path);
        if (lock >= 0) {
            futimens(lock, NULL);
            g_array_append_val(locks, lock);
        }
    }
    return locks;
}

static void remove_unless_locked(const char *scope)
{
    int lock = open(scope, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        workspace_remove(scope);
    close(lock);
}

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

static time_t last_use(const char *scope)
{
    struct stat status;
    return stat(scope, &status) == 0 ? status.st_mtime : 0;
}

void cache_folder_prune(const char *folder, GStrv ended_refs)
{
    g_auto(GStrv) unscoped = fs_glob(folder, UNSCOPED);
    for (GStrv path = unscoped; *path; path++)
        workspace_remove(*path);

    g_autoptr(GPtrArray) ended = g_ptr_array_new_with_free_func(g_free);
    for (GStrv ref = ended_refs; ref && *ref; ref++) {
        g_autofree char *record = cache_folder_record_path(folder, *ref);
        unlink(record);
        g_ptr_array_add(ended, cache_scope_prefix(*ref));
    }
    /* An idle project keeps its default branch's scope. That scope expires only after a newer default scope
     * has replaced it. */
    g_auto(GStrv) scopes = fs_glob(folder, CACHE_SCOPES "/*");
    time_t last_use_of_default = 0;
    for (GStrv scope = scopes; *scope; scope++)
        if (cache_scope_is_default(name_of(*scope)))
            last_use_of_default = MAX(last_use_of_default, last_use(*scope));
    for (GStrv scope = scopes; *scope; scope++) {
        time_t now = cache_scope_is_default(name_of(*scope)) ? last_use_of_default : time(NULL);
        gboolean expired = now - last_use(*scope) > UNUSED_SECONDS;
        EACH (const char, prefix, ended)
            expired |= g_str_has_prefix(name_of(*scope), prefix);
        if (expired)
            remove_unless_locked(*scope);
    }
}

void cache_folder_prune_all(const char *caches)
{
    g_auto(GStrv) folders = fs_glob(caches, "*");
    for (GStrv folder = folders; *folder; folder++)
        cache_folder_prune(*folder, NULL);
    g_auto(GStrv) scopes = fs_glob(caches, "*/" CACHE_SCOPES "/*");
    for (GStrv scope = scopes; *scope; scope++)
        if (time(NULL) - last_use(*scope) > ABANDONED_SECONDS)
            remove_unless_locked(*scope);
}

typedef struct {
    gint64 time; /* the file's ctime, which ccache updates at a hit and no step can set */
    gint64 bytes;
    gboolean of_default;
    char path[]; /* relative to the project's cache folder */
} CachedFile;

static void list_files(const char *folder, const char *scope, GPtrArray *files)
{
    g_autofree char *compiles = g_build_filename(scope, CACHE_COMPILES, NULL);
    FTS *walk = fts_open((char *[]){compiles, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        const struct stat *status = entry->fts_statp;
        const char *path = entry->fts_path + strlen(folder) + 1;
        gsize length = strlen(path) + 1;
        CachedFile *file = g_malloc(sizeof *file + length);
        *file = (CachedFile){status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000,
                             status->st_blocks * S_BLKSIZE, cache_scope_is_default(name_of(scope))};
        memcpy(file->path, path, length);
        g_ptr_array_add(files, file);
    }
    if (walk)
        fts_close(walk);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const CachedFile *first = *(CachedFile *const *)a, *second = *(CachedFile *const *)b;
    return (first->time > second->time) - (first->time < second->time);
}

/* Follows no link in the path, because a running step may have replaced a folder with a link. */
static void remove_below(int folder, char *path)
{
    char *slash = strchr(path, '/');
    if (!slash) {
        unlinkat(folder, path, 0);
        return;
    }
    *slash = '\0';
    int inner = openat(folder, path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner >= 0) {
        remove_below(inner, slash + 1);
        close(inner);
    }
}

void cache_folder_trim(const CacheOptions *options)
{
    int folder = open(options->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) scopes = fs_glob(options->folder, CACHE_SCOPES "/*");
    for (GStrv scope = scopes; *scope; scope++)
        list_files(options->folder, *scope, files);
    g_ptr_array_sort(files, compare_times);

    gint64 max_bytes = options->size / 100 * CACHE_PERCENT_FOR_COMPILES, bytes = 0, bytes_of_default = 0;
    EACH (const CachedFile, file, files) {
        bytes += file->bytes;
        bytes_of_default += file->of_default ? file->bytes : 0;
    }
    /* Every build reads the default branch's compiles, so they may keep half of the space whatever other
     * branches add. */
    EACH (CachedFile, file, files) {
        if (bytes <= max_bytes || (file->of_default && bytes_of_default <= max_bytes / 2))
            continue;
        remove_below(folder, file->path);
        bytes -= file->bytes;
        bytes_of_default -= file->of_default ? file->bytes : 0;
    }
    close(folder);
}
