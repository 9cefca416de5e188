/* Counts a step's launches, by means of the library in audit_library/. */
#pragma once

#include "matrix/model/card_observations.h"
#include "matrix/model/kernel.h"
#include "runners/sandbox/sandbox.h"

typedef struct LaunchCounter LaunchCounter;

/* Writes the library and its file into `folder`, which steps see as `folder_inside`, and lets them write that
 * file. Borrows `kernels`, which may be NULL. counts_file.h explains `build_start`. */
LaunchCounter *launch_counter_new(Sandbox *sandbox, const char *folder, const char *folder_inside,
                                  const KernelList *kernels, gint64 build_start, GError **error);
void launch_counter_free(LaunchCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchCounter, launch_counter_free)

/* What LD_AUDIT must name. */
const char *launch_counter_library(const LaunchCounter *counter);

/* Sets every count to 0. Call it before each run of the step. */
gboolean launch_counter_reset(LaunchCounter *counter, GError **error);
/* Looks among this process's descendants for one that has loaded the driver, but does not count. Call it
 * several times a second while the step runs: making a CUDA context takes longer than that. */
void launch_counter_check_processes(LaunchCounter *counter);
/* Fills a zeroed `counts` after a run. Returns a table from each launched kernel's symbol to its count, as a
 * `gint64 *`, which the caller frees. `of_step` has the kernels that the step itself compiled, and must
 * outlive the table. */
GHashTable *launch_counter_read(const LaunchCounter *counter, const KernelList *of_step,
                                LaunchCounts *counts);
