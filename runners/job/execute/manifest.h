/* A manifest records everything that a cell was built from, and its results. It is enough to build the cell
 * again anywhere. */
#pragma once

#include "runners/job/env/cell_env.h"

#define MANIFEST_FORMAT 1

/* `compiles` are Compiles. */
json_t *manifest_make(const CellEnv *env, const GPtrArray *compiles, const Outcome *outcome);

/* Whether this is a manifest that can be built from. */
gboolean manifest_check(const json_t *manifest, GError **error);

/* As cell_inputs_compare. */
json_t *manifest_compare_inputs(const json_t *from, const json_t *to);
/* The paths of the artifacts that differ, or that only one of them has. The caller frees them. */
GStrv manifest_compare_artifacts(const json_t *from, const json_t *to);
