/* Says how two manifests differ. Either manifest may be NULL, for a cell that was not built. */
#pragma once

#include "matrix/model/manifest.h"

/* Returns a list of InputDifferences. */
GPtrArray *manifest_compare_inputs(const Manifest *from, const Manifest *to);
/* The paths of the artifacts that differ, or that only one of them has. The caller frees them. */
GStrv manifest_compare_artifacts(const Manifest *from, const Manifest *to);
