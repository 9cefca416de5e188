/* What comes before a build's jobs: the checkout, its recipe, its toolchains and its plan. */
#pragma once

#include "matrix/model/source.h"
#include "matrix/plan/plan.h"
#include "runners/checkout/checkout.h"
#include "runners/toolchain/toolchains.h"

/* Every member is borrowed. */
typedef struct {
    CheckoutRequest checkout;
    ToolchainSettings toolchains;
    const char *seed;         /* the workspace to make */
    const char *subdirectory; /* where the project lies in a repository that is cloned, or NULL */
    const char *recipe;       /* text to use in place of the checkout's, or NULL */
    const char *recipe_name;  /* what messages call that */
    const char *lock;         /* likewise; "" for none at all */
    const char *tier;         /* or NULL */
    const char *event; /* what the forge or a schedule asked on, or NULL; picks the tier if none is given */
    const char *on_behalf_of;     /* the ref that the commit is said to belong to, or NULL */
    const char *limited_by;       /* a branch whose recipe's limits this one's may not pass, or NULL */
    const Selector *only;         /* or NULL */
    const GPtrArray *cells;       /* the Axes of the very cells to build, in place of the matrix; or NULL */
    gboolean other_cpu_has_nodes; /* which have toolchains of their own, so that its cells need none here */
} PrepareRequest;

typedef struct {
    Source *source;
    char *ancestry;     /* as ancestry_read gives it; NULL for someone at a terminal, who keeps no history */
    char *ref_ancestry; /* as reachability_trace_ref gives it for `on_behalf_of` */
    char *recipe_text;
    char *lock; /* the text that picked the toolchains, or NULL */
    Recipe *recipe;
    Inventory *inventory;
    Plan *plan;
    gboolean untrusted;         /* as in a Job */
    gboolean has_private_files; /* these two as in CheckoutFacts */
    char *remote_head;
    gint64 memory_ceiling, time_ceiling; /* from `limited_by`, or 0 */
} Prepared;

void prepared_free(Prepared *prepared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prepared, prepared_free)

/* Blocks, forks, and can hang: the daemon calls it in a child. If it fails after the checkout, `source`
 * (unless NULL) is set to the code that it failed on. */
Prepared *prepare(const PrepareRequest *request, Source **source, GError **error);

json_t *prepare_request_to_json(const PrepareRequest *request);
/* Carries out such a request, and returns the answer that prepared_from_json reads, an error included. */
json_t *prepare_answer(const json_t *request);
Prepared *prepared_from_json(const json_t *answer, Source **source, GError **error);
