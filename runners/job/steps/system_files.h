/* A compiler with its own sysroot, such as one from conda-forge, does not see the machine's headers and
 * libraries, and cannot use them if it is led to them. This finds a failure that comes from that. */
#pragma once

#include "runners/job/env/cell_env.h"

/* The first of the Failures that lacks a file which the machine has, or that lies in such a file. Its `path`
 * is NULL if there is none, or if the cell's compiler uses the machine's files. */
UnusableFile system_files_find_unusable(const CellEnv *env, const GPtrArray *failures);
