/* Reads the shim's records, which say what a step really compiled. */
#pragma once

#include "matrix/model/outcome.h"

typedef struct {
    char *source;
    char *toolkit;      /* "12.9.86" */
    char *host_family;  /* "gcc" or "clang" */
    char *host_version; /* "12.2", as nvcc detected it */
    char *host_program; /* as nvcc called it */
    char *cpu;          /* or NULL, where nvcc does not say */
    GPtrArray *code;    /* the architectures with machine code, or with code for link-time optimisation */
    GPtrArray *ptx;
    gint64 peak_memory; /* bytes, of its largest process */
    gboolean succeeded;
    gboolean isolated; /* if FALSE, the output differs from run to run */
} Compile;

/* Returns the Compiles of the project's CUDA code. Links, host files and a build system's try-compiles are
 * left out. Unless `counts` is NULL, adds the use of the cache to it, including host files. */
GPtrArray *compile_records_read(const char *path, CacheCounts *counts);

/* For the first compile that succeeded and was not isolated, says what the build loses and how to fix it.
 * NULL if there is no such compile. The caller frees it. */
char *compile_records_explain_unisolated(const GPtrArray *compiles);

json_t *compile_to_json(const Compile *compile);
