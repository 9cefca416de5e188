/* Writes one repository of a checkout, which is the project or a submodule. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/revision.h"
#include "runners/checkout/url.h"

typedef struct {
    const CheckoutRequest *request;
    const char *top;           /* the destination, with no symbolic link in it */
    Source *source;            /* each submodule is added to it; its time is already set */
    gint64 began;              /* in seconds since 1970 */
    GString *edits;            /* a record of each file that differs from its commit */
    const char *parent_folder; /* the folder that holds a project on this machine; NULL for a remote one */
    CheckoutFacts *facts;
} Checkout;

typedef struct {
    Checkout *checkout;
    const RepoUrl *url;
    const Revision *revision;
    const char *prefix;   /* where it lies in the checkout: "" or "third_party/cub/" */
    git_repository *copy; /* NULL until it is made, and for a folder with no commit */
} Clone;

/* Writes out the commit, with its submodules and LFS files. */
gboolean clone_check_out(const Clone *target, GError **error);

/* Writes the index so that git sees every file as unchanged, except those in `edited` (a set of paths, or
 * NULL). */
gboolean clone_write_index(const Clone *clone, GHashTable *edited, GError **error);

/* Where a file of the clone is in the destination. The caller frees it. */
char *clone_path(const Clone *clone, const char *path);
/* Whether the path exists in the clone, with no symbolic link on the way. */
gboolean clone_holds(const Clone *clone, const char *path);

/* Refuses a .gitmodules or .lfsconfig that includes another file. git ignores such an include, but libgit2
 * would read any file on the machine, with the addresses and passwords in it. */
gboolean clone_check_settings(const Clone *clone, const char *path, GError **error);

/* Where the repository on this machine was itself cloned from, or NULL. The caller frees it. */
RepoUrl *clone_upstream(const Clone *clone);

/* Gives every file and folder the commit's time. */
gboolean clone_set_times(const Checkout *checkout, GError **error);
