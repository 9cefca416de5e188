#include "runners/checkout/working_tree.h"

#include <dirent.h>
#include <errno.h>
#include <git2/sys/repository.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/checkout/file_content.h"
#include "runners/checkout/git_dir.h"
#include "runners/checkout/lfs.h"
#include "runners/checkout/local_edits.h"
#include "runners/checkout/submodules.h"

static void copier_clear(WorkingTreeCopier *copier)
{
    git_index_free(copier->tracked);
    git_index_free(copier->committed);
    git_repository_free(copier->clone.copy);
    g_hash_table_unref(copier->edited);
    g_ptr_array_unref(copier->files);
    g_ptr_array_unref(copier->nested);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkingTreeCopier, copier_clear)

static gboolean tracks_below(git_index *index, const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    return git_index_find_prefix(NULL, index, prefix) == 0;
}

static int open_index(git_index **index, git_repository *repository)
{
    return git_repository_path(repository) ? git_repository_index(index, repository) : git_index_new(index);
}

/* 1 if `folder` is the top of the repository's working tree or holds a tracked file, 0 if not. */
static int belongs_to(git_repository *repository, const char *folder)
{
    const char *top = git_repository_workdir(repository);
    g_autofree char *closed = g_strconcat(folder, "/", NULL);
    if (!top || !g_str_has_prefix(closed, top))
        return 0;
    if (g_str_equal(closed, top))
        return 1;
    g_autoptr(git_index) index = NULL;
    return open_index(&index, repository) < 0 ? -1 : tracks_below(index, folder + strlen(top));
}

Revision *working_tree_open(const char *folder, GError **error)
{
    g_autoptr(Revision) revision = g_new0(Revision, 1);
    int status = git_repository_open_ext(&revision->repository, folder, 0, NULL);
    if (status == 0 && git_repository_is_bare(revision->repository))
        return revision_find(revision, NULL, folder, error) ? g_steal_pointer(&revision) : NULL;
    if (status == 0 && (status = belongs_to(revision->repository, folder)) > 0) {
        revision_find(revision, NULL, folder, NULL);
        return g_steal_pointer(&revision);
    }

    /* A repository that exists only in memory is enough to read the folder's .gitignore files. */
    g_clear_pointer(&revision->repository, git_repository_free);
    if ((status < 0 && status != GIT_ENOTFOUND) || git_repository_new(&revision->repository) < 0 ||
        git_repository_set_workdir(revision->repository, folder, FALSE) < 0) {
        libgit_fail(error, "cannot read %s", folder);
        return NULL;
    }
    return g_steal_pointer(&revision);
}

static gboolean cannot_copy(const char *path, GError **error)
{
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       "cannot copy %s: %s. If the build does not need it, add it to .gitignore", path,
                       g_strerror(errno));
}

static gboolean is_left_out(const WorkingTreeCopier *copier, const char *path, gboolean is_folder)
{
    if (git_index_find(NULL, copier->tracked, path) == 0 ||
        (is_folder && tracks_below(copier->tracked, path)))
        return FALSE;
    int ignored = 0;
    return git_ignore_path_is_ignored(&ignored, copier->original, path) == 0 && ignored;
}

static char *original_path(const WorkingTreeCopier *copier, const char *path)
{
    return g_canonicalize_filename(path, git_repository_workdir(copier->original));
}

static gboolean has_own_repository(const WorkingTreeCopier *copier, const char *path)
{
    g_autofree char *marker = g_build_filename(git_repository_workdir(copier->original), path, ".git", NULL);
    return !tracks_below(copier->tracked, path) && g_file_test(marker, G_FILE_TEST_EXISTS);
}

static gboolean is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder && !g_dir_read_name(folder);
}

static gboolean is_executable(const WorkingTreeCopier *copier, const char *path, const struct stat *status)
{
    const git_index_entry *entry =
        copier->modes_are_real ? NULL : git_index_get_bypath(copier->tracked, path, 0);
    return entry ? entry->mode == GIT_FILEMODE_BLOB_EXECUTABLE : (status->st_mode & S_IXUSR) != 0;
}

static gboolean copy_folder(WorkingTreeCopier *copier, const char *path, GError **error);

static gboolean copy_entry(WorkingTreeCopier *copier, const char *path, GError **error)
{
    g_autofree char *from = original_path(copier, path);
    g_autofree char *to = clone_path(&copier->clone, path);
    struct stat status;
    if (lstat(from, &status) < 0)
        return errno == ENOENT || cannot_copy(from, error);
    if (g_str_equal(from, copier->clone.checkout->top) || is_left_out(copier, path, S_ISDIR(status.st_mode)))
        return TRUE;

    if (S_ISDIR(status.st_mode)) {
        if (mkdir(to, 0755) < 0)
            return cannot_copy(from, error);
        if (!has_own_repository(copier, path) && !(gitlink_at(copier->tracked, path) && is_empty(from)))
            return copy_folder(copier, path, error);
        g_ptr_array_add(copier->nested, g_strdup(path));
        return TRUE;
    }
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return TRUE;

    g_ptr_array_add(copier->files, g_strdup(path));
    if (S_ISREG(status.st_mode))
        return access(from, R_OK) == 0
                   ? file_content_copy(from, to, is_executable(copier, path, &status) ? 0755 : 0644, error)
                   : cannot_copy(from, error);
    g_autofree char *target = g_file_read_link(from, error);
    return target && (symlink(target, to) == 0 || cannot_copy(from, error));
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_content(const struct dirent *entry)
{
    return !g_strv_contains((const char *[]){".", "..", ".git", NULL}, entry->d_name);
}

static gboolean copy_folder(WorkingTreeCopier *copier, const char *path, GError **error)
{
    g_autofree char *from = original_path(copier, path);
    g_autofree struct dirent **entries = NULL;
    int count = scandir(from, &entries, is_content, by_bytes);
    gboolean copied = count >= 0 || cannot_copy(from, error);
    for (int i = 0; i < count; i++) {
        g_autofree struct dirent *entry = entries[i];
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        copied = copied && copy_entry(copier, child, error);
    }
    return copied;
}

/* A submodule that its owner has not checked out is fetched, as it would be for a commit. */
static gboolean copy_nested(WorkingTreeCopier *copier, const char *path, GError **error)
{
    if (!has_own_repository(copier, path)) {
        const git_oid *commit = &gitlink_at(copier->tracked, path)->id;
        local_edits_compare_gitlink(copier, path, commit);
        return submodule_check_out(&copier->clone, path, commit, error);
    }

    g_autofree char *folder = original_path(copier, path);
    g_autoptr(RepoUrl) url = repo_url_parse(folder, error);
    g_autoptr(Revision) revision = url ? working_tree_open(folder, error) : NULL;
    if (!revision)
        return FALSE;
    const git_oid *commit = revision->commit ? git_commit_id(revision->commit) : NULL;
    local_edits_compare_gitlink(copier, path, commit);
    g_autofree char *prefix = g_strconcat(copier->clone.prefix, path, "/", NULL);
    return (!commit || submodule_record_existing(&copier->clone, path, commit, error)) &&
           working_tree_copy(&(Clone){copier->clone.checkout, url, revision, .prefix = prefix}, error);
}

static gboolean prepare(WorkingTreeCopier *copier, GError **error)
{
    g_autofree char *file_mode = libgit_setting(copier->original, "core.fileMode");
    copier->modes_are_real = g_strcmp0(file_mode, "false") != 0;

    Clone *clone = &copier->clone;
    g_autofree char *folder = clone_path(clone, "");
    if (clone->revision->commit &&
        !(clone->copy = git_dir_create(clone->revision, clone->url->text, folder, NULL, error)))
        return FALSE;
    if (open_index(&copier->tracked, copier->original) < 0 ||
        (clone->copy ? git_repository_index(&copier->committed, clone->copy)
                     : git_index_new(&copier->committed)) < 0)
        return libgit_fail(error, "cannot read the index of %s (commit, and build with --rev HEAD instead)",
                           clone->url->text);
    return TRUE;
}

gboolean working_tree_copy(const Clone *destination, GError **error)
{
    if (git_repository_is_bare(destination->revision->repository))
        return clone_check_out(destination, error);

    g_auto(WorkingTreeCopier) copier = {
        .clone = *destination,
        .original = destination->revision->repository,
        .edited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .files = g_ptr_array_new_with_free_func(g_free),
        .nested = g_ptr_array_new_with_free_func(g_free),
    };
    if (!prepare(&copier, error) || !copy_folder(&copier, "", error) ||
        !local_edits_compare_files(&copier, error) || !lfs_resolve(&copier.clone, copier.files, error))
        return FALSE;
    EACH (const char, path, copier.nested)
        if (!copy_nested(&copier, path, error))
            return FALSE;
    return !copier.clone.copy || clone_write_index(&copier.clone, copier.edited, error);
}
