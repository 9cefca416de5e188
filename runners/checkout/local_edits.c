/* Edits are found by comparing the contents of the copy. So a file cannot pass as unchanged because it was
 * saved during the copy, or because git was told to assume it unchanged. */
#include "runners/checkout/local_edits.h"

#include <string.h>
#include <sys/stat.h>

#include "matrix/model/each.h"
#include "runners/checkout/file_content.h"
#include "runners/checkout/lfs.h"

const git_index_entry *gitlink_at(git_index *index, const char *path)
{
    const git_index_entry *entry = git_index_get_bypath(index, path, 0);
    return entry && entry->mode == GIT_FILEMODE_COMMIT ? entry : NULL;
}

static void note_edit(WorkingTreeCopier *copier, const char *path, unsigned mode, const char *content)
{
    GString *edits = copier->clone.checkout->edits;
    g_string_append_printf(edits, "%o %s %s%s", mode, content, copier->clone.prefix, path);
    g_string_append_c(edits, '\0');
    g_hash_table_add(copier->edited, g_strdup(path));
}

/* Hashes the file as it is, and also as git would store it, since git may convert line ends. */
static gboolean hashes_to(const WorkingTreeCopier *copier, const char *copy, const git_index_entry *entry)
{
    git_oid id;
    return (git_odb_hashfile(&id, copy, GIT_OBJECT_BLOB) == 0 && git_oid_equal(&id, &entry->id)) ||
           (git_repository_hashfile(&id, copier->original, copy, GIT_OBJECT_BLOB, entry->path) == 0 &&
            git_oid_equal(&id, &entry->id));
}

static gboolean is_lfs_content(const WorkingTreeCopier *copier, const git_index_entry *entry,
                               const char *sha256)
{
    g_autoptr(git_object) object = NULL;
    if (git_object_lookup(&object, copier->original, &entry->id, GIT_OBJECT_BLOB) < 0)
        return FALSE;
    const git_blob *blob = (const git_blob *)object;
    return lfs_points_to(git_blob_rawcontent(blob), git_blob_rawsize(blob), sha256);
}

static gboolean compare_file(WorkingTreeCopier *copier, const char *path, GError **error)
{
    g_autofree char *copy = clone_path(&copier->clone, path);
    const git_index_entry *entry = git_index_get_bypath(copier->committed, path, 0);
    g_autofree char *target = g_file_read_link(copy, NULL);
    if (target) {
        git_oid id;
        git_odb_hash(&id, target, strlen(target), GIT_OBJECT_BLOB);
        if (!entry || entry->mode != GIT_FILEMODE_LINK || !git_oid_equal(&id, &entry->id))
            note_edit(copier, path, GIT_FILEMODE_LINK, git_oid_tostr_s(&id));
        return TRUE;
    }

    struct stat status;
    unsigned mode = stat(copy, &status) == 0 && status.st_mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE
                                                                         : GIT_FILEMODE_BLOB;
    gboolean same_mode = entry && entry->mode == mode;
    if (same_mode && hashes_to(copier, copy, entry))
        return TRUE;
    g_autofree char *sha256 = file_content_sha256(copy, error);
    if (sha256 && !(same_mode && is_lfs_content(copier, entry, sha256)))
        note_edit(copier, path, mode, sha256);
    return sha256 != NULL;
}

gboolean local_edits_compare_files(WorkingTreeCopier *copier, GError **error)
{
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (char, path, copier->nested)
        g_hash_table_add(present, path);
    EACH (char, path, copier->files) {
        g_hash_table_add(present, path);
        if (!compare_file(copier, path, error))
            return FALSE;
        /* A file that is added but not committed is still one that `git ls-files` names. */
        if (copier->clone.copy && git_index_find(NULL, copier->committed, path) < 0 &&
            git_index_find(NULL, copier->tracked, path) == 0)
            git_index_add_bypath(copier->committed, path);
    }
    for (gsize i = 0; i < git_index_entrycount(copier->committed); i++) {
        const char *path = git_index_get_byindex(copier->committed, i)->path;
        if (!g_hash_table_contains(present, path))
            note_edit(copier, path, 0, "deleted");
    }
    return TRUE;
}

void local_edits_compare_gitlink(WorkingTreeCopier *copier, const char *path, const git_oid *commit)
{
    const git_index_entry *entry = gitlink_at(copier->committed, path);
    if (!entry || !commit || !git_oid_equal(&entry->id, commit))
        note_edit(copier, path, GIT_FILEMODE_COMMIT, commit ? git_oid_tostr_s(commit) : "none");
}
