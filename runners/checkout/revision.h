/* Resolves a branch, tag, ref or hash to a commit. */
#pragma once

#include "matrix/model/source.h"
#include "runners/checkout/libgit.h"

/* A commit, and the repository to read it from. */
typedef struct {
    git_repository *repository;
    git_commit *commit; /* NULL until it is found */
    char *ref;          /* in full; NULL for a bare commit */
} Revision;

void revision_free(Revision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revision, revision_free)

/* Looks up `name`; NULL means HEAD. The error is HEDDLE_ERROR_NOT_FOUND. Its message calls the repository
 * `where`, and suggests similar names. */
gboolean revision_find(Revision *revision, const char *name, const char *where, GError **error);
/* Moves a revision to another commit of its repository. `name` is a full ref or a hash. Unlike in
 * revision_find, a short hash never means a branch or tag of that name. */
gboolean revision_change(Revision *revision, const char *name, const char *where, GError **error);

/* Whether one of the repository's branches or tags leads to the commit. A forge also serves the commits of
 * pull requests, which anyone may have written. */
gboolean revision_is_own(const Revision *revision);

/* As `head` in CheckoutFacts. `last` may be NULL. The caller frees it. */
char *revision_default_branch(const Revision *revision, const char *last);

/* The Source of the revision at `url`, with no submodules or edits. */
Source *revision_describe(const Revision *revision, const char *url);

/* Whether this could be a commit's hash, in full or shortened. */
gboolean revision_is_hash(const char *name);

/* Where below the top of its repository a path points, or NULL. The caller frees it. */
char *revision_subdirectory(const Revision *revision, const char *path);
