/* Prepares a build before its jobs run: makes the checkout, reads the recipe, finds the toolchains and plans
 * the cells. */
#pragma once

#include "matrix/model/source.h"
#include "matrix/plan/plan.h"
#include "runners/checkout/checkout.h"
#include "runners/job/cache/cache_scope.h"
#include "runners/toolchain/toolchains.h"

/* Every member is borrowed. */
typedef struct {
    CheckoutRequest checkout;
    ToolchainSettings toolchains;
    const char *seed;         /* the workspace to make */
    const char *subdirectory; /* where the project lies in a repository that is cloned, or NULL */
    const char *recipe;       /* text to use in place of the checkout's, or NULL */
    const char *recipe_name;  /* the name that messages use for `recipe` */
    const char *lock;         /* text to use in place of the checkout's lock file, or NULL; "" for no lock */
    const char *tier;         /* or NULL */
    const char *event;        /* the forge's or schedule's event, or NULL; picks the tier if none is given */
    const char *on_behalf_of; /* the ref that the commit is said to belong to, or NULL */
    const char *limited_by;   /* a branch whose recipe's limits this build may not exceed, or NULL */
    const Selector *only;     /* or NULL */
    const GPtrArray *cells;   /* the Axes of the exact cells to build, in place of the matrix; or NULL */
    /* Those nodes have their own toolchains, so cells for the other CPU need none here. */
    gboolean other_cpu_has_nodes;
    const char *cache; /* the project's cache folder, or NULL if the build needs no generations */
    /* Branch names, or NULL. Without `default_branch`, the repository's HEAD decides. */
    const char *default_branch, *base, *head;
    const char *last_axes; /* the folder for last_axes.h, or NULL if the build has no history */
} PrepareRequest;

typedef struct {
    Source *source;
    char *ancestry;     /* from ancestry_read; NULL for an interactive run, which keeps no history */
    char *ref_ancestry; /* as reachability_trace_ref gives it for `on_behalf_of` */
    char *merge_base;   /* with the base or the default branch; NULL unless there are benchmarks */
    char *recipe_text;
    char *paths_hash; /* see paths_hash.h; or NULL */
    char *lock;       /* the text that picked the toolchains, or NULL */
    Recipe *recipe;
    Inventory *inventory;
    Plan *plan;
    json_t *fetches;            /* from fetch_scope_keys; NULL if the recipe has no fetch step */
    gboolean untrusted;         /* as in a Job */
    gboolean has_private_files; /* this and `remote_head` are as in CheckoutFacts */
    char *remote_head;
    /* The recipe of `limited_by`, whose limits for a cell are the most that the cell gets here; or NULL. */
    char *base_recipe_text;
    Recipe *base_recipe;
    ScopeGenerations generations;
} Prepared;

void prepared_free(Prepared *prepared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prepared, prepared_free)

/* This blocks, forks and can hang, so the daemon calls it in a worker. If it fails after the checkout, it
 * sets `source` (unless NULL) to the code that it failed on. */
Prepared *prepare(const PrepareRequest *request, Source **source, GError **error);

json_t *prepare_request_to_json(const PrepareRequest *request);
/* Runs a PrepareRequest given as JSON. Returns the answer that prepared_from_json reads, which may hold an
 * error. */
json_t *prepare_answer(const json_t *request);
Prepared *prepared_from_json(const json_t *answer, Source **source, GError **error);
