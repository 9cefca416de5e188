/* A side of a benchmark is the workspace that a build step left, with only the benchmark's `inputs` if the
 * recipe names any. */
#pragma once

#include "matrix/model/source.h"

/* Makes a side in another folder, and leaves the workspace as it is. `inputs` may be NULL. If that fails,
 * there is no `side`. */
void benchmark_side_copy(const char *workspace, const Source *source, GStrv inputs, const char *side);

/* Whether both hold only `inputs`, and the same ones. */
gboolean benchmark_sides_are_equal(const char *base, const char *head);
