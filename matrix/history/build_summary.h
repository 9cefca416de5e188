/* What the rules for triggers and commit statuses need to know about a build. It is cheap to load, since it
 * has no cells, causes or recipe. */
#pragma once

#include "matrix/verdict/build.h"

typedef enum {
    PUBLISH_NOT_REACHED,
    PUBLISH_SKIPPED,
    PUBLISH_RUNNING,
    PUBLISH_PASSED,
    PUBLISH_NOT_PASSED,
} PublishState;

/* Any pointer may be NULL. */
typedef struct {
    gint64 id;
    gint64 project;
    BuildState state;
    RequestKind kind;
    ForgeEventKind event;
    char *ref;    /* as it was requested */
    char *commit; /* the one that was checked out, or before that the one that was requested */
    char *base;
    char *tier;
    char *cancel_reason;   /* set once someone has asked for it to stop */
    gboolean chosen_cells; /* it was asked for a list of cells, not for the matrix or a tier */
    gboolean from_fork;
    gboolean checked_out;
    gboolean planned;
    char *ref_name; /* its branch or tag without refs/heads/ or refs/tags/, or else its ref */
    PublishState publish;
    gboolean carried;   /* it has the verdict of an earlier build, and no cells */
    gint64 finished_at; /* milliseconds since 1970, or 0 */
} BuildSummary;

void build_summary_free(BuildSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildSummary, build_summary_free)
