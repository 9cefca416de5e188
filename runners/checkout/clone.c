#include "runners/checkout/clone.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "matrix/model/error.h"
#include "runners/checkout/file_writer.h"
#include "runners/checkout/git_dir.h"
#include "runners/checkout/lfs.h"
#include "runners/checkout/submodules.h"
#include "runners/system/fs.h"

char *clone_path(const Clone *clone, const char *path)
{
    g_autofree char *inside = g_strconcat(clone->prefix, path, NULL);
    return g_canonicalize_filename(inside, clone->checkout->top);
}

gboolean clone_holds(const Clone *clone, const char *path)
{
    g_autofree char *full = clone_path(clone, path);
    g_autofree char *real = realpath(full, NULL);
    return g_strcmp0(full, real) == 0;
}

static int stop_at_include(const git_config_entry *entry, G_GNUC_UNUSED void *payload)
{
    return g_str_has_prefix(entry->name, "include") ? GIT_EUSER : 0;
}

gboolean clone_check_settings(const Clone *clone, const char *path, GError **error)
{
    g_autofree char *file = clone_path(clone, path);
    g_autoptr(git_config) config = NULL;
    return git_config_open_ondisk(&config, file) < 0 ||
           git_config_foreach(config, stop_at_include, NULL) != GIT_EUSER ||
           heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                       "%s includes another file, which a repository may not do: write the settings out",
                       path);
}

RepoUrl *clone_upstream(const Clone *clone)
{
    if (clone->url->transport != TRANSPORT_PATH)
        return NULL;
    g_autofree char *origin = libgit_setting(clone->revision->repository, "remote.origin.url");
    return origin ? repo_url_resolve(clone->url, origin, NULL) : NULL;
}

/* Files from the future would keep make and ninja rebuilding. */
static time_t file_time(const Checkout *checkout)
{
    return CLAMP(checkout->source->time, 1, checkout->began);
}

static gboolean set_time(int folder, const char *name, time_t seconds, GError **error)
{
    const struct timespec times[] = {{seconds, 0}, {seconds, 0}};
    return utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) == 0 ||
           fs_fail(error, "set the time of", name);
}

static gboolean set_times_below(const char *path, time_t seconds, GError **error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fs_fail(error, "read", path);
    gboolean done = TRUE;
    for (const struct dirent *entry; done && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (g_str_equal(name, ".") || g_str_equal(name, ".."))
            continue;
        struct stat status;
        gboolean descends = (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
                            fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                            S_ISDIR(status.st_mode) && !g_str_equal(name, ".git");
        g_autofree char *inner = descends ? g_build_filename(path, name, NULL) : NULL;
        done = inner ? set_times_below(inner, seconds, error) : set_time(dirfd(folder), name, seconds, error);
    }
    closedir(folder);
    return done && set_time(AT_FDCWD, path, seconds, error);
}

gboolean clone_set_times(const Checkout *checkout, GError **error)
{
    return set_times_below(checkout->top, file_time(checkout), error);
}

static int mark_unchanged(const Clone *clone, git_index *index, git_index_entry entry)
{
    g_autofree char *path = clone_path(clone, entry.path);
    struct stat status;
    if (entry.mode == GIT_FILEMODE_COMMIT || lstat(path, &status) < 0)
        return 0;
    entry.mtime = entry.ctime = (git_index_time){.seconds = (int32_t)file_time(clone->checkout)};
    entry.file_size = (uint32_t)status.st_size;
    return git_index_add(index, &entry);
}

gboolean clone_write_index(const Clone *clone, GHashTable *edited, GError **error)
{
    g_autoptr(git_index) index = NULL;
    int status = git_repository_index(&index, clone->copy);
    for (gsize i = 0; status == 0 && i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        if (!edited || !g_hash_table_contains(edited, entry->path))
            status = mark_unchanged(clone, index, *entry);
    }
    if (status < 0 || git_index_write(index) < 0)
        return libgit_fail(error, "cannot write the index of %s", git_repository_workdir(clone->copy));
    /* The index must be newer than the files. Otherwise git reads each file, and finds that an LFS file
     * differs from its pointer. */
    return set_time(AT_FDCWD, git_index_path(index), file_time(clone->checkout) + 1, error);
}

typedef struct {
    const Clone *clone;
    FileWriter *writer;
    GPtrArray *pointers; /* the paths of the files that look like LFS pointers */
} CloneFiles;

static gboolean write_entry(const git_index_entry *entry, git_odb_object *blob, gpointer context,
                            GError **error)
{
    const CloneFiles *files = context;
    if (!blob && entry->mode != GIT_FILEMODE_COMMIT)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "%s lacks files of commit %.7s, as a partial clone does: check that commit out "
                           "there once, or give the remote's URL",
                           files->clone->url->text,
                           git_oid_tostr_s(git_commit_id(files->clone->revision->commit)));
    if (blob && lfs_is_pointer(git_odb_object_data(blob), git_odb_object_size(blob)))
        g_ptr_array_add(files->pointers, g_strdup(entry->path));
    file_writer_add(files->writer, entry, blob);
    return TRUE;
}

gboolean clone_check_out(const Clone *target, GError **error)
{
    g_autofree char *folder = clone_path(target, "");
    g_autoptr(FileWriter) writer = file_writer_new(folder);
    g_autoptr(GPtrArray) pointers = g_ptr_array_new_with_free_func(g_free);
    const EntryVisitor visitor = {write_entry, &(CloneFiles){target, writer, pointers}};
    g_autoptr(git_repository) copy =
        git_dir_create(target->revision, target->url->text, folder, &visitor, error);
    g_autoptr(git_index) index = NULL;
    if (!copy)
        return FALSE;
    if (git_repository_index(&index, copy) < 0)
        return libgit_fail(error, "cannot read the index of %s", folder);

    Clone clone = *target;
    clone.copy = copy;
    if (!file_writer_finish(writer, copy, index, error) || !lfs_resolve(&clone, pointers, error))
        return FALSE;
    for (gsize i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        if (entry->mode == GIT_FILEMODE_COMMIT &&
            !submodule_check_out(&clone, entry->path, &entry->id, error))
            return FALSE;
    }
    return clone_write_index(&clone, NULL, error);
}
