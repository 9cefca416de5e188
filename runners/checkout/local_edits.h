/* Finds how the copy of a working tree differs from its commit. */
#pragma once

#include "runners/checkout/clone.h"

/* One repository's working tree, as it is being copied. */
typedef struct {
    Clone clone;
    git_repository *original;
    git_index *tracked;      /* the original's index */
    git_index *committed;    /* the commit's files; none without a commit */
    GHashTable *edited;      /* paths */
    GPtrArray *files;        /* the path of each file and link that was copied, in a fixed order */
    GPtrArray *nested;       /* the same for each folder that belongs to another repository */
    gboolean modes_are_real; /* FALSE on a Windows drive, for example */
} WorkingTreeCopier;

/* NULL unless the index has a submodule there. */
const git_index_entry *gitlink_at(git_index *index, const char *path);

/* These two add each difference to `edited` and to the checkout's edits. `commit` may be NULL. */
gboolean local_edits_compare_files(WorkingTreeCopier *copier, GError **error);
void local_edits_compare_gitlink(WorkingTreeCopier *copier, const char *path, const git_oid *commit);
