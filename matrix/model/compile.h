/* One compile of one source, as it was observed. The record is the same whichever program compiled it: a
 * reader of that program's output, such as nvcc_dry_run.h, fills it in. */
#pragma once

#include "matrix/model/device_code.h"
#include "matrix/model/json_codec.h"

/* Strings are NULL where nothing was observed. */
typedef struct {
    char *source;
    char *toolkit;      /* "12.9.86" */
    char *host_family;  /* "gcc" or "clang"; NULL if the cell's own host compiler was called */
    char *host_version; /* major and minor: "12.2" */
    char *cpu;
    /* The architectures, such as "90a", with machine code or code for link-time optimisation. */
    GPtrArray *code;
    GPtrArray *ptx;     /* the architectures with PTX */
    gint64 peak_memory; /* bytes, of its largest process */
    gint64 cpu_ms;      /* of all its processes; 0 if it is not known */
    gboolean succeeded;
    gboolean isolated; /* if FALSE, the output differs from run to run */
    gboolean by_clang; /* clang compiled its device code, and not nvcc */

    /* The rest is not in the JSON. */
    gboolean is_cuda;        /* it is a compile of device code, or would have been */
    gboolean is_test;        /* it is itself a test, and may be meant to fail */
    gboolean own_toolkit;    /* `toolkit` is what the folder of the cell's toolkit held */
    char *host_program;      /* the command that was run */
    GPtrArray *code_from;    /* for each of `code`, the virtual architecture that it was made from */
    DeviceCode *device_code; /* what it made, or NULL if that is not known */
    gboolean relocatable;    /* its device code runs only as a device link leaves it */
    GPtrArray *linked_for;   /* the architectures of the device links that were given that code */
    /* NULL unless this stands for a link. Then `source` is its output, and these are the Compiles that made
     * those of its objects that no other link took. */
    GPtrArray *objects;
    guint64 source_hash;
    char *tracked; /* the commit's file that the source is, or is a copy of, as a path like `source` */
    char *output;  /* what it printed, if it failed */
} Compile;

/* A compile is counted by references. compile_free drops one. */
Compile *compile_new(void);
Compile *compile_ref(Compile *compile);
void compile_free(Compile *compile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compile, compile_free)

/* Adding an architecture twice changes nothing, except that code made from its own architecture counts over
 * code made from an older one. */
void compile_add_code(Compile *compile, const char *sm);
void compile_add_code_from(Compile *compile, const char *sm, const char *virtual_sm);
void compile_add_ptx(Compile *compile, const char *sm);

/* As in a manifest's `compiles`. */
json_t *compile_to_json(const Compile *compile);
Compile *compile_from_json(const json_t *json);

/* What the compilers of a cell did. The probes of a build system's configure step are left out. */
typedef struct {
    GPtrArray *all;          /* Compile, in the order in which they ended */
    GPtrArray *cuda;         /* those of `all` that are `is_cuda` */
    GPtrArray *failed_links; /* Compile: one for each output that failed to link, and never did */
    GPtrArray *libraries;    /* the paths of linked CUDA libraries that are not the cell's toolkit's */
} CompileRecords;

CompileRecords *compile_records_new(void);
/* Takes the reference. */
void compile_records_add(CompileRecords *records, Compile *compile);
void compile_records_free(CompileRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompileRecords, compile_records_free)
