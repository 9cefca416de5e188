/* The columns of `builds` that say where a build comes from. Its position in the history depends on them. */
#pragma once

#include "daemon/store/transaction.h"

/* Any pointer may be NULL. */
typedef struct {
    gint64 project;
    char *commit, *ref; /* as checked out */
    char *recipe;       /* the text that its cells were planned from */
    char *tier;
    gboolean cancelled;
    /* From its request: */
    char *requested_ref;
    gboolean requested_commit; /* it named a commit beside the ref */
    gboolean chosen_cells;     /* it named the exact cells */
    gboolean selected_cells;   /* it had a selector, from --only */
    char *base;
    gint64 rerun_of;
    gboolean from_fork;
    char *approved_by;
} BuildOrigin;

void build_origin_free(BuildOrigin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildOrigin, build_origin_free)

/* Never returns NULL. If there is no such build, all members are 0. */
BuildOrigin *build_origins_find(Transaction *transaction, gint64 build);
/* Replaces the ref in the build's source. */
void build_origins_set_ref(Transaction *transaction, gint64 build, const char *ref);
