/* Reads the commands that `clang -### -v` prints, to find what a call does with each CUDA source. */
#pragma once

#include <stdbool.h>

/* The compile of one source for one GPU architecture. */
typedef struct DevicePass {
    char *sm;     /* "90a" */
    char *output; /* of clang's own part, which is PTX or bitcode */
    bool is_ptx;
    bool assembled; /* into machine code, or packed for link-time optimisation */
    bool packed;    /* the PTX goes into the fat binary too */
    struct DevicePass *next;
} DevicePass;

typedef struct CudaSource {
    char *path; /* as in the arguments */
    DevicePass *passes;
    char *output;   /* the one file that holds all its device code, or NULL */
    int fat_binary; /* which run of fatbinary packs that code, from 1; 0 if none does */
    struct CudaSource *next;
} CudaSource;

/* Strings are NULL where clang did not say. */
typedef struct {
    char *version; /* "19.1.7" */
    char *cpu;
    char *toolkit;       /* the folder */
    bool has_jobs;       /* false if clang refused its arguments */
    bool is_cuda;        /* even if it only preprocesses, or compiles for the host alone */
    bool links;          /* so the objects are temporary files */
    bool line_tables;    /* ptxas makes them */
    CudaSource *sources; /* those of which it makes device code */
} ClangJobs;

ClangJobs clang_jobs_read(const char *printed);
