/* Adapts libgit2 to GLib's errors and automatic clean-up. */
#pragma once

#include <git2.h>
#include <glib.h>

#define LIBGIT_AT_LEAST(major, minor) (LIBGIT2_VER_MAJOR * 100 + LIBGIT2_VER_MINOR >= (major)*100 + (minor))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_submodule, git_submodule_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_strarray, git_strarray_dispose)

/* Call it before any other use of libgit2. The library is never shut down, because starting it reads all of
 * the system's certificates. */
void libgit_start(void);

/* What went wrong in the last call. Borrowed. */
const char *libgit_message(void);
/* Sets the error to "MESSAGE: libgit2's message", and returns FALSE. */
gboolean libgit_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A setting of the repository, or NULL. The caller frees it. */
char *libgit_setting(git_repository *repository, const char *name);
