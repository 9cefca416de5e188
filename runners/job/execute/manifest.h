/* Makes the manifest of a cell that a job has built. */
#pragma once

#include "matrix/model/manifest.h"
#include "runners/job/env/cell_env.h"

/* Keeps a reference to `compiles`, a list that owns its Compiles. */
Manifest *manifest_make(const CellEnv *env, GPtrArray *compiles, const Outcome *outcome);
