/* What a call of a compiler reads and writes, and whether that is known well enough to cache it. */
#pragma once

#include "runners/shim/text.h"

typedef struct {
    char **arguments;    /* with the program */
    const char *dry_run; /* nvcc's; "" for a host compiler */
    char **words;        /* of both */
    const char *source;  /* NULL if it compiles nothing */
    const char *output;
    const char *dependencies; /* the list that the build asks for, or NULL */
    bool cacheable;
} CompilerCall;

/* `dry_run` is NULL for a host compiler. */
CompilerCall compiler_call_read(char **arguments, const char *dry_run);

/* A text about the call, less the names in it that differ from run to run to no effect. */
char *compiler_call_blank_random_names(const CompilerCall *call, const char *text);

/* The arguments, changed so that every header that is read gets listed: in the build's own file if it has
 * one, else in `otherwise`. */
char **compiler_call_listing_headers(const CompilerCall *call, const char *otherwise);
