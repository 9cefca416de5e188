/* Reads the commands that `nvcc --dryrun` prints for one call of nvcc. */
#pragma once

#include "matrix/model/compile.h"

typedef struct NvccDryRun NvccDryRun;

NvccDryRun *nvcc_dry_run_new(void);
void nvcc_dry_run_free(NvccDryRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NvccDryRun, nvcc_dry_run_free)

void nvcc_dry_run_read_line(NvccDryRun *run, const char *line);
/* A Compile for each source of which the call makes device code. There is none for a link or a host file. The
 * caller frees them. */
GPtrArray *nvcc_dry_run_to_compiles(const NvccDryRun *run);
