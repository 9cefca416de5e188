/* Chooses which scopes of a project's cache a build reads and writes. A scope is a folder with cached
 * compiles and cells. Whoever can write a scope decides the verdicts of the builds that read it. Whoever can
 * read a scope sees everything that went into it. These functions are pure. */
#pragma once

#include <glib.h>

/* The generations of the branches that a build names (see cache_generation.h). A NULL member means that the
 * build may not use that branch's public scope. */
typedef struct {
    char *own; /* the build's own branch, for writing */
    char *head, *base, *default_branch;
} ScopeGenerations;

/* What is known of a build after its checkout. Any pointer but `project` may be NULL. */
typedef struct {
    gboolean interactive;       /* `heddle run`, which has a cache of its own */
    const char *project;        /* a text that changes when no earlier result may be read any more */
    const char *default_branch; /* these three are names, without refs/heads/ */
    const char *base, *head;    /* a pull request's target branch and source branch */
    ScopeGenerations generations;

    const char *ref; /* in full; NULL for a bare commit, such as a bisect's */
    const char *commit;
    /* The request named the commit, so only the next two members can show that the ref reaches it. */
    gboolean commit_was_given;
    const char *ref_ancestry; /* as reachability_trace_ref gives it */
    gboolean pull_request_event;

    gboolean untrusted;      /* anyone may have written the commit */
    gboolean private_inputs; /* the checkout has files that a fork could not get */
} ScopeFacts;

/* The names of the scopes to read, in order. Sets `writes` to whether the first scope is also written. */
GStrv cache_scopes_choose(const ScopeFacts *facts, gboolean *writes);

/* Whether the scope belongs to a default branch or to `heddle run`, and not to another branch or a pull
 * request. */
gboolean cache_scope_is_default(const char *name);
/* The prefix of the names of a ref's scopes, except those it wrote as the default branch. The caller frees
 * it. */
char *cache_scope_prefix(const char *ref);
