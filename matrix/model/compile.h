/* One compile of a CUDA source, as it was observed. The record is the same whichever program compiled the
 * device code: a reader of that program's output, such as nvcc_dry_run.h, fills it in. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *source;
    char *toolkit;      /* "12.9.86" */
    char *host_family;  /* "gcc" or "clang" */
    char *host_version; /* major and minor: "12.2" */
    char *host_program; /* the command that was run, or NULL. It is not in the JSON */
    char *cpu;          /* or NULL, if the compiler does not say */
    GPtrArray
        *code; /* the architectures, such as "90a", with machine code or code for link-time optimisation */
    GPtrArray *ptx;     /* the architectures with PTX */
    gint64 peak_memory; /* bytes, of its largest process */
    gboolean succeeded;
    gboolean isolated; /* if FALSE, the output differs from run to run */
} Compile;

Compile *compile_new(void);
Compile *compile_copy(const Compile *compile);
void compile_free(Compile *compile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compile, compile_free)

/* Adding an architecture twice changes nothing. */
void compile_add_code(Compile *compile, const char *sm);
void compile_add_ptx(Compile *compile, const char *sm);

/* As in a manifest's `compiles`. */
json_t *compile_to_json(const Compile *compile);
Compile *compile_from_json(const json_t *json);
