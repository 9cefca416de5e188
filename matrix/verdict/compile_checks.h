/* Checks that a cell's compiles used the toolchain on its label, and that the build hid no failed compile.
 * build_evidence.h checks the architectures. A function that fills `check` returns FALSE if it does. */
#pragma once

#include "matrix/verdict/build_target.h"

/* What fetch leaves goes into every cell, so it may compile no device code. */
gboolean compile_checks_fetch(const CompileRecords *records, FailedCheck *check);

/* If the folder of the cell's toolkit held another release during a compile, says so. That is the machine's
 * fault. Otherwise returns NULL. The caller frees it. */
char *compile_checks_explain_replaced_toolkit(const BuildTarget *target, const CompileRecords *records);

/* The compiles and links that succeeded used no other toolkit, host compiler or CUDA library. */
gboolean compile_checks_toolchain(const BuildTarget *target, const CompileRecords *records,
                                  FailedCheck *check);

/* For each tracked source that failed to compile and never succeeded, its first Compile, in the order of the
 * sources' names. If there is none, the failed links of tracked sources' objects. The array borrows them. */
GPtrArray *compile_checks_find_unbuilt(const BuildTarget *target, const CompileRecords *records);

/* For a build that failed: the compiles that failed were for the cell's label. If they were not, their errors
 * may say nothing of this cell. */
gboolean compile_checks_failures(const BuildTarget *target, const CompileRecords *records,
                                 FailedCheck *check);
