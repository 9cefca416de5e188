/* Which scopes of a project's cache a build reads and writes. A scope is a folder with compiles and cells.
 * Whoever can write one decides the verdicts of the builds that read it, and whoever can read one sees all
 * that went into it. This file is pure. */
#pragma once

#include <glib.h>

/* What is known of a build after its checkout. Any pointer but `project` may be NULL. */
typedef struct {
    gboolean interactive;       /* `heddle run`, which has a cache of its own */
    const char *project;        /* a text that changes when no earlier result may be read any more */
    const char *default_branch; /* these three are names, without refs/heads/ */
    const char *base, *head;    /* what a pull request is for, and what it is from */

    const char *ref; /* in full; NULL for a bare commit, such as a bisect's */
    const char *commit;
    gboolean
        commit_was_given;     /* the order named the commit, so only the next two show that it is the ref's */
    const char *ref_ancestry; /* as reachability_trace_ref gives it */
    gboolean pull_request_event;

    gboolean untrusted;      /* anyone may have written the commit */
    gboolean private_inputs; /* it has what a fork could not get */
} ScopeFacts;

/* The names of the scopes to read, in order. `writes` is set to whether the first is also written. */
GStrv cache_scopes_choose(const ScopeFacts *facts, gboolean *writes);

/* Whether it is a default branch's or `heddle run`'s, as opposed to another branch's or a pull request's. */
gboolean cache_scope_is_default(const char *name);
/* What the names of a ref's scopes start with, unless it was the default branch. The caller frees it. */
char *cache_scope_prefix(const char *ref);
