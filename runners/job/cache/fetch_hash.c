#include "runners/job/cache/fetch_hash.h"

#include "matrix/model/each.h"
#include "runners/job/cache/git_state.h"
#include "runners/job/cache/time_stamps.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define HASHES_FILE "fetch.json"
#define OWN_GIT_DIR WORKSPACE_SOURCE "/.git"
/* A larger file is taken to be a download, with no time stamp of the run in it. */
#define MAX_TEXT_BYTES (1024L * 1024)
#define CHUNK_BYTES (64UL * 1024 * 1024)

/* The logs and the bookkeeping that tools write beside what they download. */
static const char RECORDS_OF_THE_RUN[] = "(\\.log|/(_?logs?|wget-log|\\.wget-hsts|__pycache__|\\.cache/"
                                         "pip|_cacache/index-v5|\\.cargo/\\.global-cache|"
                                         "\\.ninja_log|\\.ninja_deps|CMakeConfigureLog\\.yaml))$";

struct FetchSnapshot {
    char *seed;
    GHashTable *files; /* from a path in the seed to its struct stat */
    char *tags;        /* the checkout's packed-refs */
    gint64 began;      /* in seconds */
};

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The paths of a folder's entries in the seed, sorted; or NULL. */
static GPtrArray *list_folder(const char *seed, const char *name)
{
    g_autofree char *path = g_build_filename(seed, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; (entry = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_build_filename(name, entry, NULL));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* Sets the access time of each file to zero, so that it shows afterwards whether the step read the file. */
static void take_below(FetchSnapshot *snapshot, const char *name, struct timespec *last_change)
{
    g_autofree char *path = g_build_filename(snapshot->seed, name, NULL);
    utimensat(AT_FDCWD, path, (struct timespec[]){{0}, {.tv_nsec = UTIME_OMIT}}, AT_SYMLINK_NOFOLLOW);
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    *last_change = status.st_ctim;
    g_hash_table_insert(snapshot->files, g_strdup(name), g_memdup2(&status, sizeof status));
    g_autoptr(GPtrArray) names = S_ISDIR(status.st_mode) ? list_folder(snapshot->seed, name) : NULL;
    if (names)
        EACH (const char, inner, names)
            take_below(snapshot, inner, last_change);
}

FetchSnapshot *fetch_snapshot_take(const char *seed)
{
    FetchSnapshot *snapshot = g_new(FetchSnapshot, 1);
    *snapshot = (FetchSnapshot){.seed = g_strdup(seed),
                                .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autofree char *tags = g_build_filename(seed, OWN_GIT_DIR "/packed-refs", NULL);
    g_file_get_contents(tags, &snapshot->tags, NULL, NULL);
    struct timespec last_change = {0};
    take_below(snapshot, WORKSPACE_SOURCE, &last_change);
    /* A change is known by its time, so wait until the file system's clock has moved on. Some file systems
     * keep whole seconds. */
    g_usleep(last_change.tv_nsec == 0 ? G_USEC_PER_SEC : G_USEC_PER_SEC / 100);
    snapshot->began = g_get_real_time() / G_USEC_PER_SEC;
    return snapshot;
}

void fetch_snapshot_free(FetchSnapshot *snapshot)
{
    g_free(snapshot->seed);
    g_hash_table_unref(snapshot->files);
    g_free(snapshot->tags);
    g_free(snapshot);
}

typedef struct {
    FetchSnapshot *snapshot; /* each file is removed from it when it is found again */
    GChecksum *readable, *fetched, *fetch_inputs;
    GRegex *records;
    TimeRange run;
    gint64 deadline;
    gboolean complete; /* FALSE if a file could not be read */
} FetchHasher;

/* What the folders above a file say about it. */
typedef struct {
    gboolean in_git_dir;
    gboolean in_reflog;
    gboolean is_download; /* it counts for the manifest */
} Place;

static void add_entry(GChecksum *hash, const char *name, mode_t mode, const char *contents)
{
    g_autofree char *entry = g_strdup_printf("%o %zu %s %s", mode, strlen(name), name, contents);
    g_checksum_update(hash, (const guchar *)entry, (gssize)strlen(entry) + 1);
}

static GBytes *read_file(const FetchHasher *hasher, const char *name)
{
    g_autofree char *path = g_build_filename(hasher->snapshot->seed, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static gboolean must_stop(const FetchHasher *hasher)
{
    return supervise_is_cancelled() || g_get_monotonic_time() > hasher->deadline;
}

/* A sparse file can be of any size, so this checks the time as it goes. */
static char *hash_bytes(const FetchHasher *hasher, GBytes *bytes)
{
    gsize size = 0;
    const guchar *data = g_bytes_get_data(bytes, &size);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (gsize at = 0; at < size && !must_stop(hasher); at += CHUNK_BYTES)
        g_checksum_update(hash, data + at, (gssize)MIN(CHUNK_BYTES, size - at));
    return g_strdup(g_checksum_get_string(hash));
}

/* NULL if the file is no text, or has no time stamp. */
static char *hash_without_time_stamps(const FetchHasher *hasher, GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size == 0 || size > MAX_TEXT_BYTES || memchr(data, '\0', size))
        return NULL;
    g_autofree char *text = g_strndup(data, size);
    g_autofree char *rest = time_stamps_remove(text, hasher->run);
    return g_str_equal(text, rest) ? NULL : g_compute_checksum_for_string(G_CHECKSUM_SHA256, rest, -1);
}

static gboolean is_unchanged(const struct stat *before, const struct stat *now)
{
    return before && before->st_ino == now->st_ino && before->st_mode == now->st_mode &&
           before->st_ctim.tv_sec == now->st_ctim.tv_sec && before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

static void add_file(FetchHasher *hasher, const char *name, Place place, const struct stat *before,
                     const struct stat *now)
{
    gboolean changed = !is_unchanged(before, now), was_read = before && now->st_atime != before->st_atime;
    /* git rewrites its index when it likes, so a change there means nothing. */
    gboolean is_index = place.in_git_dir && g_str_has_suffix(name, "/index");
    if (!changed && !was_read && !is_index)
        return;
    g_autoptr(GBytes) bytes = read_file(hasher, name);
    if (!bytes) {
        hasher->complete = FALSE;
        return;
    }
    g_autofree char *for_git = is_index          ? git_state_hash_index(bytes)
                               : place.in_reflog ? git_state_hash_log(bytes)
                                                 : NULL;
    if (for_git) {
        add_entry(hasher->readable, name, now->st_mode, for_git);
        return;
    }
    g_autofree char *exact = hash_bytes(hasher, bytes);
    /* A file of the checkout that the step changed, as by a patch, is also one of its inputs. */
    if (before && !(changed && place.in_git_dir))
        add_entry(hasher->fetch_inputs, name, 0, exact);
    if (!changed)
        return;
    add_entry(hasher->readable, name, now->st_mode, exact);
    g_autofree char *timeless = place.is_download ? hash_without_time_stamps(hasher, bytes) : NULL;
    if (place.is_download)
        add_entry(hasher->fetched, name, now->st_mode & S_IXUSR, timeless ? timeless : exact);
}

static void add_below(FetchHasher *hasher, const char *name, Place place);

static gboolean is_in_folder(gpointer name, G_GNUC_UNUSED gpointer status, gpointer folder)
{
    return g_str_has_prefix(name, folder) && ((char *)name)[strlen(folder)] == '/';
}

/* Stands for the files in a repository's objects/, which differ with the way that git packed them. */
static gboolean add_git_objects(FetchHasher *hasher, const char *name)
{
    g_autofree char *path = g_build_filename(hasher->snapshot->seed, name, NULL);
    g_autofree char *objects = git_state_hash_objects(path);
    if (!objects)
        return FALSE;
    add_entry(hasher->readable, name, S_IFDIR, objects);
    g_hash_table_foreach_remove(hasher->snapshot->files, is_in_folder, (char *)name);
    return TRUE;
}

static void add_folder(FetchHasher *hasher, const char *name, Place place)
{
    g_autofree char *path = g_build_filename(hasher->snapshot->seed, name, NULL);
    gboolean is_git_dir = git_state_is_git_dir(path);
    place.in_git_dir |= is_git_dir;
    /* A clone's files say what was checked out. Its refs also move with branches that the build never uses.
     */
    gboolean is_clone = is_git_dir && !g_str_equal(name, OWN_GIT_DIR) && git_state_is_checked_out(path);
    g_autoptr(GPtrArray) names = list_folder(hasher->snapshot->seed, name);
    hasher->complete &= names != NULL;
    if (!names)
        return;
    EACH (const char, inner, names) {
        Place inner_place = place;
        inner_place.in_reflog |= place.in_git_dir && g_str_has_suffix(inner, "/logs");
        gboolean is_objects = is_git_dir && g_str_has_suffix(inner, "/objects");
        inner_place.is_download &= !is_objects && (!is_clone || g_str_has_suffix(inner, "/FETCH_HEAD"));
        if (is_objects && add_git_objects(hasher, inner))
            g_hash_table_remove(hasher->snapshot->files, inner);
        else
            add_below(hasher, inner, inner_place);
    }
}

static void add_below(FetchHasher *hasher, const char *name, Place place)
{
    g_autofree char *path = g_build_filename(hasher->snapshot->seed, name, NULL);
    struct stat now;
    if (lstat(path, &now) != 0) {
        hasher->complete &= errno == ENOENT;
        return;
    }
    const struct stat *before = g_hash_table_lookup(hasher->snapshot->files, name);
    place.is_download &= !g_regex_match(hasher->records, name, 0, NULL);
    if (S_ISREG(now.st_mode)) {
        add_file(hasher, name, place, before, &now);
    } else if (S_ISDIR(now.st_mode)) {
        add_entry(hasher->readable, name, now.st_mode, "");
        add_folder(hasher, name, place);
    } else if (!is_unchanged(before, &now)) {
        g_autofree char *target = g_file_read_link(path, NULL);
        add_entry(hasher->readable, name, now.st_mode, target ? target : "");
        if (place.is_download)
            add_entry(hasher->fetched, name, now.st_mode & S_IFMT, target ? target : "");
    }
    g_hash_table_remove(hasher->snapshot->files, name);
}

static void add_removed(FetchHasher *hasher)
{
    guint count = 0;
    g_autofree gpointer *names = g_hash_table_get_keys_as_array(hasher->snapshot->files, &count);
    qsort(names, count, sizeof *names, compare_names);
    for (guint i = 0; i < count; i++)
        add_entry(hasher->readable, names[i], 0, "");
}

static gboolean keeps_access_times(const char *folder)
{
    struct statvfs status;
    return statvfs(folder, &status) == 0 && !(status.f_flag & ST_NOATIME);
}

void fetch_hash_record(FetchSnapshot *snapshot, const Job *job)
{
    g_autoptr(GChecksum) readable = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) fetched = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) fetch_inputs = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GRegex) records = g_regex_new(RECORDS_OF_THE_RUN, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    TimeRange run = {snapshot->began - 1, g_get_real_time() / G_USEC_PER_SEC + 1};
    FetchHasher hasher = {snapshot, readable, fetched, fetch_inputs, records, run, job_deadline(job), TRUE};
    /* `git describe` prints the tags, and the commit does not decide them. */
    add_entry(readable, "tags", 0, snapshot->tags ? snapshot->tags : "");
    add_entry(fetch_inputs, "recipe", 0, job->recipe);
    add_below(&hasher, WORKSPACE_SOURCE, (Place){.is_download = TRUE});
    add_below(&hasher, WORKSPACE_HOME, (Place){.is_download = TRUE});
    add_removed(&hasher);
    /* If the files that the step read are not all known, any commit may have changed one. */
    if (!keeps_access_times(snapshot->seed) || g_hash_table_size(snapshot->files) > 0)
        add_entry(fetch_inputs, "commit", 0, job->source->commit ? job->source->commit : "");
    if (must_stop(&hasher))
        return;

    g_autoptr(json_t) json = json_pack(
        "{ss? ss ss}", "readable", hasher.complete ? g_checksum_get_string(readable) : NULL, "fetched",
        g_checksum_get_string(fetched), "fetch_inputs", g_checksum_get_string(fetch_inputs));
    g_autofree char *path = g_build_filename(snapshot->seed, HASHES_FILE, NULL);
    json_dump_file(json, path, JSON_COMPACT);
}

FetchHashes fetch_hash_read(const char *seed)
{
    g_autofree char *path = g_build_filename(seed, HASHES_FILE, NULL);
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    return (FetchHashes){decode_text(json, "readable"), decode_text(json, "fetched"),
                         decode_text(json, "fetch_inputs")};
}

void fetch_hashes_clear(FetchHashes *hashes)
{
    g_free(hashes->readable);
    g_free(hashes->fetched);
    g_free(hashes->fetch_inputs);
}
