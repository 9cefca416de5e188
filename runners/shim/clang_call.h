/* A call of clang that compiles CUDA. The shim points it at the cell's toolkit, and records it. It needs no
 * isolation, since clang keeps process ids and temporary names out of its output. */
#pragma once

#include "runners/shim/clang_jobs.h"

typedef struct {
    char **arguments; /* those to run */
    char *lines;      /* for the call's record */
    ClangJobs jobs;
    char *copies; /* the folder for the copies of its device code, or NULL */
} ClangCall;

/* Sets up this process's environment for the call. NULL unless the program is clang and the call is for
 * CUDA. */
ClangCall *clang_call_prepare(const char *program, char **arguments);
/* Call it once clang has succeeded, or the cache has answered. Returns more lines for the call's record. */
char *clang_call_keep_device_code(const ClangCall *call);

/* A call that also links deletes its objects. If such a call started this process, runs the toolkit's
 * fatbinary, keeps a copy of the result, and exits. */
void clang_call_run_fatbinary_if_asked(char **arguments);
