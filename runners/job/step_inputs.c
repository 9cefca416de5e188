#include "runners/job/step_inputs.h"

#include "matrix/model/error.h"
#include "runners/gpu/audit_library/counts_file.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <fts.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as Linux follows in one path. */
#define MAX_LINKS 40
#define CTEST_FILE "CTestTestfile.cmake"

typedef struct {
    mode_t mode;
    struct timespec time; /* of the copy */
    gboolean listed;      /* a folder whose contents have been added */
    char *link;           /* the text of a link, else NULL */
} Entry;

typedef struct {
    const char *checkout;
    gint64 commit_time, build_start;
    GTree *entries; /* an Entry for each path, which has no link before its last name */
    gint64 bytes;
} Selection;

static void entry_free(gpointer entry)
{
    g_free(((Entry *)entry)->link);
    g_free(entry);
}

static int compare_paths(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
    return strcmp(a, b);
}

static gint64 nanoseconds(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, G_MAXUINT32) * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

/* A copy's time keeps two facts. What the build wrote is a second newer than the rest, so make finds nothing
 * to do, and the audit library knows what is prebuilt. Only committed files have a whole second, as
 * committed_files.h expects. */
static struct timespec choose_time(const Selection *selection, const struct stat *status)
{
    /* The checkout may have been made in the clock's tick in which the build began. */
    gboolean built = S_ISREG(status->st_mode) && selection->build_start &&
                     (nanoseconds(status->st_ctim) > selection->build_start ||
                      nanoseconds(status->st_mtim) >= selection->build_start);
    gboolean committed = S_ISREG(status->st_mode) && status->st_mtim.tv_nsec == 0 &&
                         status->st_mtime <= selection->commit_time;
    return (struct timespec){PREBUILT_COPY_SECONDS + built, committed ? 0 : 500000000};
}

/* NULL if there is nothing, or only a pipe, socket or device. */
static Entry *add_entry(Selection *selection, const char *name)
{
    Entry *entry = g_tree_lookup(selection->entries, name);
    g_autofree char *path = g_build_filename(selection->checkout, name, NULL);
    struct stat status;
    if (entry || lstat(path, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)))
        return entry;
    gboolean is_file = S_ISREG(status.st_mode);
    entry = g_new(Entry, 1);
    *entry = (Entry){
        .mode = status.st_mode & (is_file ? S_IFMT | ACCESSPERMS : S_IFMT),
        .time = choose_time(selection, &status),
        .link = S_ISLNK(status.st_mode) ? g_file_read_link(path, NULL) : NULL,
    };
    selection->bytes += is_file ? MIN(status.st_size, STEP_INPUTS_MAX_BYTES + 1) : 0;
    g_tree_insert(selection->entries, g_strdup(name), entry);
    return entry;
}

/* Follows a path as a step would, and adds each folder and link on the way. Paths start with the slash that
 * stands for the checkout. Returns where it leads, or NULL if that is nowhere or outside the checkout. */
static char *add_path(Selection *selection, const char *folder, const char *path, int *links)
{
    g_autofree char *reached = g_strdup(folder);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (GStrv name = names; reached && *name; name++) {
        if (g_str_equal(*name, "..") && g_str_equal(reached, "/"))
            return NULL;
        g_autofree char *parent = g_steal_pointer(&reached), *next = g_canonicalize_filename(*name, parent);
        const Entry *entry = add_entry(selection, next);
        if (!entry || (entry->link && ++*links > MAX_LINKS))
            return NULL;
        if (!entry->link)
            reached = g_steal_pointer(&next);
        else if (fs_contains(SOURCE_MOUNT, entry->link))
            reached = add_path(selection, "/", entry->link + strlen(SOURCE_MOUNT), links);
        else if (entry->link[0] != '/')
            reached = add_path(selection, parent, entry->link, links);
    }
    return g_steal_pointer(&reached);
}

static gboolean check_limits(const Selection *selection, const char *name, GError **error)
{
    return (g_tree_nnodes(selection->entries) <= STEP_INPUTS_MAX_FILES &&
            selection->bytes <= STEP_INPUTS_MAX_BYTES) ||
           heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "they pass the limit of %d files or %d GiB at %s",
                       STEP_INPUTS_MAX_FILES, (int)(STEP_INPUTS_MAX_BYTES >> 30), name + 1);
}

static gboolean fail_to_read(const char *name, GError **error)
{
    return heddle_fail(
        error, errno == EACCES || errno == ENAMETOOLONG ? HEDDLE_ERROR_RECIPE : HEDDLE_ERROR_UNAVAILABLE,
        "cannot read %s: %s", name + 1, g_strerror(errno));
}

/* Does nothing unless `name` is a folder. */
static gboolean add_contents(Selection *selection, const char *name, GError **error)
{
    Entry *entry = g_tree_lookup(selection->entries, name);
    if (!entry || !S_ISDIR(entry->mode) || entry->listed)
        return check_limits(selection, name, error);
    entry->listed = TRUE;
    g_autofree char *path = g_build_filename(selection->checkout, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return fail_to_read(name, error);
    for (const char *item; (item = g_dir_read_name(folder));) {
        /* Python's compiled files hold the times of their sources, and Python makes them again. */
        if (g_str_equal(item, "__pycache__"))
            continue;
        g_autofree char *inner = add_path(selection, name, item, &(int){0});
        /* A link back to a folder above it would bring the build's logs. */
        gboolean leads_back = inner && (g_str_equal(inner, "/") || fs_contains(inner, name));
        if (inner && !leads_back && !add_contents(selection, inner, error))
            return FALSE;
    }
    return check_limits(selection, name, error);
}

/* CTest silently passes over a subfolder that lacks its list of tests. With every list, it reports a test
 * whose program is not among the inputs. */
static void add_ctest_files_below(Selection *selection, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *path = g_build_filename(selection->checkout, folder, NULL);
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (g_str_equal(entry->fts_name, CTEST_FILE))
            g_free(add_path(selection, "/", entry->fts_path + strlen(selection->checkout), &(int){0}));
    if (walk)
        fts_close(walk);
}

static gboolean add_pattern(Selection *selection, const char *project, const char *pattern, GError **error)
{
    g_autofree char *base = g_strconcat(selection->checkout, project, "/", NULL);
    g_auto(GStrv) matches = fs_glob(base, pattern);
    gboolean found = FALSE, lost = FALSE;
    for (GStrv match = matches; *match; match++) {
        /* The pattern ".*" matches these two. */
        if (g_str_has_suffix(*match, "/.") || g_str_has_suffix(*match, "/.."))
            continue;
        g_autofree char *name = add_path(selection, project, *match + strlen(base), &(int){0});
        if (name && g_str_has_suffix(name, "/" CTEST_FILE))
            add_ctest_files_below(selection, name);
        if (name && !add_contents(selection, name, error))
            return FALSE;
        found |= name != NULL;
        lost |= name == NULL;
    }
    if (!found && lost)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s leads to no file or folder in the checkout",
                           pattern);
    return found || heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "no file matches %s", pattern);
}

/* Hashes the bytes that it writes, so that the hash is always the copy's. */
static char *copy_file(const char *from, const char *to, const char *name, mode_t mode, GError **error)
{
    int source = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (source < 0) {
        fail_to_read(name, error);
        return NULL;
    }
    g_autoptr(GFile) file = g_file_new_for_path(to);
    g_autoptr(GFileOutputStream) copy = g_file_create(file, G_FILE_CREATE_PRIVATE, NULL, error);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    gboolean fine = copy != NULL;
    for (ssize_t length; fine && (length = TEMP_FAILURE_RETRY(read(source, block, sizeof block))) != 0;) {
        fine = length < 0 ? fail_to_read(name, error)
                          : g_output_stream_write_all(G_OUTPUT_STREAM(copy), block, (gsize)length, NULL, NULL,
                                                      error);
        g_checksum_update(hash, block, MAX(length, 0));
    }
    close(source);
    return fine && g_output_stream_close(G_OUTPUT_STREAM(copy), NULL, error) &&
                   (chmod(to, mode & ACCESSPERMS) == 0 || fs_fail(error, "set the mode of", to))
               ? g_strdup(g_checksum_get_string(hash))
               : NULL;
}

/* Returns what stands for the entry's contents in the hash. */
static char *copy_entry(const char *checkout, const char *name, const Entry *entry, const char *destination,
                        GError **error)
{
    g_autofree char *from = g_build_filename(checkout, name, NULL);
    g_autofree char *to = g_build_filename(destination, name, NULL);
    if (S_ISREG(entry->mode))
        return copy_file(from, to, name, entry->mode, error);
    gboolean made =
        entry->link ? symlink(entry->link, to) == 0 : mkdir(to, 0755) == 0 && chmod(to, 0755) == 0;
    return made || fs_fail(error, "make", to) ? g_strdup(entry->link ? entry->link : "") : NULL;
}

static gboolean set_times(GTree *entries, const char *destination, GError **error)
{
    for (GTreeNode *node = g_tree_node_first(entries); node; node = g_tree_node_next(node)) {
        const Entry *entry = g_tree_node_value(node);
        struct timespec time = entry->time;
        g_autofree char *path = g_build_filename(destination, g_tree_node_key(node), NULL);
        if (utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) != 0)
            return fs_fail(error, "set the time of", path);
    }
    return TRUE;
}

char *step_inputs_collect(const char *checkout, const Source *source, gint64 build_start, GStrv patterns,
                          const char *destination, GError **error)
{
    g_autoptr(GTree) entries = g_tree_new_full(compare_paths, NULL, g_free, entry_free);
    Selection selection = {checkout, source->time, build_start, entries, 0};
    add_entry(&selection, "/");
    g_autofree char *project =
        add_path(&selection, "/", source->subdirectory ? source->subdirectory : "", &(int){0});
    if (!project) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "the folder %s is gone", source->subdirectory);
        return NULL;
    }
    for (; *patterns; patterns++)
        if (!add_pattern(&selection, project, *patterns, error))
            return NULL;

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (GTreeNode *node = g_tree_node_first(entries); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        const Entry *entry = g_tree_node_value(node);
        g_autofree char *contents = copy_entry(checkout, name, entry, destination, error);
        if (!contents)
            return NULL;
        g_autofree char *heading =
            g_strdup_printf("%o %" G_GINT64_FORMAT " %s", entry->mode, nanoseconds(entry->time), name);
        g_checksum_update(hash, (const guchar *)heading, (gssize)strlen(heading) + 1);
        g_checksum_update(hash, (const guchar *)contents, (gssize)strlen(contents) + 1);
    }
    return set_times(entries, destination, error) ? g_strdup(g_checksum_get_string(hash)) : NULL;
}

gboolean step_inputs_is_project_error(const GError *error)
{
    HeddleError code = heddle_error_code(error);
    return code == HEDDLE_ERROR_NOT_FOUND || code == HEDDLE_ERROR_RECIPE || code == HEDDLE_ERROR_TOO_LARGE;
}
