/* What a step really compiled, from the shim's records. */
#pragma once

#include "matrix/model/outcome.h"

typedef struct {
    char *source;
    char *toolkit;      /* "12.9.86" */
    char *host_family;  /* "gcc" or "clang" */
    char *host_version; /* "12.2", as nvcc found it by asking */
    char *host_program; /* as nvcc called it */
    char *cpu;          /* or NULL, where nvcc does not say */
    GPtrArray *code;    /* the architectures with machine code, or with code for link-time optimisation */
    GPtrArray *ptx;
    gint64 peak_memory; /* bytes, of its largest process */
    gboolean succeeded;
    gboolean isolated; /* without that, its output differs from run to run */
} Compile;

/* The Compiles of the project's CUDA code: not links, not host files, and not a build system's probes.
 * Adds to `tally`, unless that is NULL, which counts host files too. */
GPtrArray *compile_records_read(const char *path, CacheCounts *counts);

/* What the build loses by the first of them that succeeded and was not isolated, with the way out; else NULL.
 * The caller frees it. */
char *compile_records_explain_unisolated(const GPtrArray *compiles);

json_t *compile_to_json(const Compile *compile);
