/* Reads the shim's records, which say what a step really compiled. */
#pragma once

#include "matrix/model/compile.h"
#include "matrix/model/outcome.h"

/* Returns the Compiles of the project's CUDA code. Links, host files and a build system's try-compiles are
 * left out. Unless `counts` is NULL, adds the use of the cache to it, including host files. */
GPtrArray *compile_records_read(const char *path, CacheCounts *counts);

/* For the first compile that succeeded and was not isolated, says what the build loses and how to fix it.
 * NULL if there is no such compile. The caller frees it. */
char *compile_records_explain_unisolated(const GPtrArray *compiles);
