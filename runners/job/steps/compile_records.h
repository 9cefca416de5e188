/* Reads the shim's records, which say what a step really compiled. */
#pragma once

#include "matrix/model/compile.h"
#include "matrix/model/outcome.h"

/* Unless `counts` is NULL, adds the use of the cache to it. */
CompileRecords *compile_records_read(const char *path, CacheCounts *counts);

/* For the first compile that succeeded and was not isolated, says what the build loses and how to fix it.
 * NULL if there is no such compile. The caller frees it. */
char *compile_records_explain_unisolated(const GPtrArray *compiles);
