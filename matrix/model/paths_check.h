/* What is found out about a commit, with no checkout, to decide whether `paths` skips its build. */
#pragma once

#include "matrix/model/source.h"

typedef struct {
    Source *source;     /* it lists no submodules */
    char *hash;         /* see paths_hash.h */
    char *recipe;       /* its text */
    char *tier;         /* the one that is `on` the event, or NULL */
    GStrv wider_tiers;  /* see carry_rules.h */
    gboolean publishes; /* the recipe publishes on the event */
    char *ancestry;     /* as ancestry_read gives it */
    char *ref_ancestry; /* as reachability_trace_ref gives it, or NULL */
} PathsCheck;

void paths_check_free(PathsCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathsCheck, paths_check_free)

json_t *paths_check_to_json(const PathsCheck *check);
/* NULL if `json` is NULL or has no hash. */
PathsCheck *paths_check_from_json(const json_t *json);
