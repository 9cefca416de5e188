/* Parses a compiler's arguments to find what the call reads and writes, and whether that is known well enough
 * to cache the call. */
#pragma once

#include "runners/shim/text.h"

typedef struct {
    char **arguments;    /* including the program */
    const char *dry_run; /* the output of nvcc's dry run; "" for a host compiler */
    char **words;        /* the words of `arguments` and `dry_run` */
    const char *source;  /* NULL if it compiles nothing */
    const char *output;
    const char *dependencies; /* the dependency file that the build asks for, or NULL */
    bool cacheable;
} CompilerCall;

/* `dry_run` is NULL for a host compiler. */
CompilerCall compiler_call_read(char **arguments, const char *dry_run);

/* A copy of `text` with zeroes in place of the random names that differ from run to run and do not affect the
 * result. */
char *compiler_call_blank_random_names(const CompilerCall *call, const char *text);

/* Whether the call is one of CMake's probes, and the path is a file that CMake makes or keeps for that probe
 * alone. Such a file is neither an input nor a result. */
bool compiler_call_is_probe_file(const CompilerCall *call, const char *path);
