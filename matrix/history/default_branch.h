/* Decides which branch is a project's default. A branch's name says nothing. */
#pragma once

#include <glib.h>

/* The functions are called only if their answer is needed. Their refs are full names, or NULL. */
typedef struct {
    const char *configured;  /* the name that an admin has set, or NULL */
    const char *remote_head; /* the name that the remote's HEAD had at the last checkout, or NULL */
    gboolean (*has_build)(gpointer context, const char *ref);
    char *(*find_built_without_ref)(gpointer context); /* of the latest build that named no ref */
    char *(*find_first_built)(gpointer context);
    gpointer context;
} DefaultBranchFacts;

/* The admin's choice, or else the remote's HEAD once that branch has a build. Until then it is the branch of
 * the latest build that named no ref, or else the first that was built. Returns the full ref, which the
 * caller frees, or NULL. */
char *default_branch_choose(const DefaultBranchFacts *facts);
