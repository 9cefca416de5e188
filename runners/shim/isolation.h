/* Hides from nvcc what makes its output differ from run to run:
 * - its own process id and the other files in TMPDIR, which name its temporary files;
 * - its front end's process id and the source's modification time, which name the symbols of a source that
 *   defines nothing external;
 * - the modification times of sources and headers, which ptxas puts into line tables. */
#pragma once

#include "runners/shim/dry_run.h"

typedef enum {
    ISOLATION_NONE,
    /* Each program that is run must be process 1 of a new pid namespace. */
    ISOLATION_NAMESPACE,
    /* If the kernel refuses a namespace, preload/preload.c gives nvcc the values that it would have seen in
     * one. */
    ISOLATION_PRELOAD,
} Isolation;

/* Sets up this process and its environment for one call of nvcc. */
Isolation isolation_begin(char **arguments, const DryRun *plan);
/* Gives the source, as nvcc sees it, a modification time that depends only on its contents. */
void isolation_pin_time(Isolation isolation, const char *source);
/* Removes the temporary files. */
void isolation_end(Isolation isolation);

/* For this process and its children, puts a file back at the path where the shim covers it. Returns false if
 * the kernel refuses. */
bool isolation_uncover(const char *real, const char *covered);
