#include "runners/job/artifacts.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"
#include "runners/system/untrusted_folder.h"

#include <fcntl.h>
#include <fts.h>
#include <gio/gio.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *checkout;
    const char *subdirectory;
    const char *destination;
    GTree *files; /* maps each artifact's name to the path that it is read from */
    gint64 bytes;
    guint matches;
} ArtifactCollector;

static gboolean gather(ArtifactCollector *collector, const char *name, gboolean nested, GError **error);

static gboolean gather_folder(ArtifactCollector *collector, const char *name, const char *path,
                              GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, error);
    if (!entries)
        return FALSE;
    for (const char *entry; (entry = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(name, entry, NULL);
        if (!gather(collector, inner, TRUE, error))
            return FALSE;
    }
    return TRUE;
}

/* An absolute link that a step made uses the checkout's path in the sandbox, so translate that path. */
static char *resolve(const ArtifactCollector *collector, const char *in_checkout, const char *as_named,
                     GError **error)
{
    g_autofree char *target = g_file_read_link(as_named, NULL);
    gboolean inside = target && g_str_has_prefix(target, SOURCE_MOUNT "/");
    return untrusted_folder_resolve(collector->checkout,
                                    inside ? target + strlen(SOURCE_MOUNT "/") : in_checkout, error);
}

static gboolean gather(ArtifactCollector *collector, const char *name, gboolean nested, GError **error)
{
    g_autofree char *in_checkout = g_build_filename(collector->subdirectory, name, NULL);
    g_autofree char *as_named = g_build_filename(collector->checkout, in_checkout, NULL);
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = resolve(collector, in_checkout, as_named, &problem);
    if (!path && nested && g_error_matches(problem, HEDDLE_ERROR, HEDDLE_ERROR_NOT_FOUND))
        return TRUE; /* a dangling link */
    if (!path) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        /* Skip a link to a folder inside a matched folder, since such links can form a loop. */
        return (nested && g_file_test(as_named, G_FILE_TEST_IS_SYMLINK)) ||
               gather_folder(collector, name, path, error);
    }
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;

    /* A name with ".." in it must not climb out of the destination either. */
    g_autofree char *rooted = g_canonicalize_filename(name, "/");
    const char *plain = rooted + strspn(rooted, "/");
    g_tree_insert(collector->files,
                  g_utf8_validate(plain, -1, NULL) ? g_strdup(plain) : g_uri_escape_string(plain, "/", TRUE),
                  g_steal_pointer(&path));
    collector->bytes += status.st_size;
    collector->matches++;
    return (g_tree_nnodes(collector->files) <= ARTIFACTS_MAX_FILES &&
            collector->bytes <= ARTIFACTS_MAX_BYTES) ||
           heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "they pass the limit of %d files or %d GiB at %s",
                       ARTIFACTS_MAX_FILES, (int)(ARTIFACTS_MAX_BYTES >> 30), name);
}

static gboolean gather_pattern(ArtifactCollector *collector, const char *pattern, GError **error)
{
    g_autofree char *base = g_strconcat(collector->checkout, "/", collector->subdirectory, "/", NULL);
    g_autofree char *literal_base = g_regex_escape_string(base, -1);
    g_autofree char *full = g_strconcat(literal_base, pattern, NULL);
    glob_t found = {0};
    glob(full, GLOB_BRACE, NULL, &found);

    collector->matches = 0;
    gboolean fine = TRUE;
    for (gsize i = 0; fine && i < found.gl_pathc; i++)
        fine = gather(collector, found.gl_pathv[i] + strlen(base), FALSE, error);
    globfree(&found);
    return fine && (collector->matches > 0 ||
                    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "no file matches %s", pattern));
}

static char *hash_file(const char *path, gint64 *size, GError **error)
{
    g_autoptr(GMappedFile) contents = g_mapped_file_new(path, FALSE, error);
    if (!contents)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(contents);
    *size = (gint64)g_bytes_get_size(bytes);
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
}

static gboolean copy_artifact(const ArtifactCollector *collector, const char *name, const char *path,
                              Outcome *outcome, GError **error)
{
    g_autoptr(GFile) original = g_file_new_for_path(path);
    g_autoptr(GFile) copy = g_file_new_build_filename(collector->destination, name, NULL);
    g_autofree char *folder = g_path_get_dirname(g_file_peek_path(copy));
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_copy(original, copy, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, error))
        return FALSE;
    gint64 size = 0;
    g_autofree char *sha256 = hash_file(path, &size, error);
    if (sha256)
        outcome_add_artifact(outcome, name, sha256, size);
    return sha256 != NULL;
}

static int compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
    return strcmp(a, b);
}

gboolean artifacts_collect(const char *checkout, const char *subdirectory, GStrv patterns,
                           const char *destination, Outcome *outcome, GError **error)
{
    g_autoptr(GTree) files = g_tree_new_full(compare_names, NULL, g_free, g_free);
    ArtifactCollector collector = {checkout, subdirectory ? subdirectory : "", destination, files, 0, 0};
    /* An interrupted attempt may have left artifacts. */
    fs_remove(destination, NULL);
    for (; *patterns; patterns++)
        if (!gather_pattern(&collector, *patterns, error))
            return FALSE;
    gboolean kept = TRUE;
    for (GTreeNode *file = g_tree_node_first(files); kept && file; file = g_tree_node_next(file))
        kept = copy_artifact(&collector, g_tree_node_key(file), g_tree_node_value(file), outcome, error);
    if (kept && artifacts_sync(destination, error))
        return TRUE;
    g_ptr_array_set_size(outcome->artifacts, 0);
    fs_remove(destination, NULL);
    return FALSE;
}

static gboolean sync_path(const char *path, GError **error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    int problem = file < 0 || (fsync(file) != 0 && errno != EINVAL) ? errno : 0;
    if (file >= 0)
        close(file);
    if (problem)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(problem), "cannot write %s: %s", path,
                    g_strerror(problem));
    return !problem;
}

gboolean artifacts_sync(const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(folder), *top = g_path_get_dirname(parent);
    gboolean synced = TRUE;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; synced && walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_DP)
            synced = sync_path(entry->fts_path, error);
    if (walk)
        fts_close(walk);
    return synced && sync_path(parent, error) && sync_path(top, error);
}

gboolean artifacts_are_intact(const char *folder, const Outcome *outcome)
{
    EACH (const Artifact, artifact, outcome->artifacts) {
        g_autofree char *path = g_build_filename(folder, artifact->path, NULL);
        g_autofree char *sha256 = hash_file(path, &(gint64){0}, NULL);
        if (g_strcmp0(sha256, artifact->sha256) != 0)
            return FALSE;
    }
    return TRUE;
}
