/* What a build was asked to do, and by whom. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/forge_event.h"

typedef enum {
    REQUEST_MANUAL, /* the API, `heddle run` or `heddle reproduce` */
    REQUEST_EVENT,  /* a webhook, a poll or a schedule */
    REQUEST_RERUN,
    REQUEST_BISECT,
} RequestKind;

extern const char *const REQUEST_KIND_NAMES[];

/* Any pointer may be NULL. */
typedef struct {
    RequestKind kind;
    /* Picks the tier. A re-run keeps the event of the build that it repeats. FORGE_EVENT_OTHER for none. */
    ForgeEventKind event;
    gint64 rerun_of; /* the build that a REQUEST_RERUN repeats */
    char *ref;
    char *commit; /* the commit to build for `ref`, which is then a branch's name or a full ref */
    char *base;   /* the branch to compare it with */
    char *head;   /* the branch that a pull request is from, as the forge tells it */
    char *tier;
    GPtrArray *cells; /* the Axes of the exact cells to build, in place of the matrix */
    gboolean from_fork;
    char *approved_by;   /* the name of the token that approved the fork's commit */
    gboolean background; /* it takes only slots that no other build wants */
    /* Only `heddle run` and `heddle reproduce` set the rest. */
    Selector *only;
    char *recipe; /* in place of the project's */
    char *recipe_name;
    char *recipe_file; /* in place of the project's */
    char *lock;        /* in place of the checkout's; "" for none */
    char *subdirectory;
    gboolean working_tree;
} BuildRequest;

void build_request_free(BuildRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildRequest, build_request_free)

/* The event as a tier's `on` names it, or NULL if there is none. */
const char *build_request_event_name(const BuildRequest *request);

/* Whether it is for a fork's commit that nobody has approved. A re-run or a bisect can only follow a build
 * that was approved. */
gboolean build_request_needs_approval(const BuildRequest *request);
