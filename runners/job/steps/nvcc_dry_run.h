/* Reads the commands that `nvcc --dryrun` prints for one call of nvcc. */
#pragma once

#include "matrix/model/compile.h"

typedef struct NvccDryRun NvccDryRun;

NvccDryRun *nvcc_dry_run_new(void);
void nvcc_dry_run_free(NvccDryRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NvccDryRun, nvcc_dry_run_free)

void nvcc_dry_run_read_line(NvccDryRun *run, const char *line);
/* What the lines say that the call compiles, or NULL if it makes no device code, as for a link or a host
 * file. The caller frees it. */
Compile *nvcc_dry_run_to_compile(const NvccDryRun *run);
