/* Runs a compile through the cache. ccache stores the results, checks the files that they were made from, and
 * limits the size. ccache never sees the real command, because its reading of nvcc's commands gives false
 * hits. */
#pragma once

#include "runners/shim/compiler_call.h"
#include "runners/shim/run_compiler.h"

bool cache_is_on(void);

typedef enum {
    CACHE_HIT,
    CACHE_MISS,
    CACHE_UNCACHEABLE,
} CacheResult;

/* Restores the call's outputs from the cache. On a miss, runs the program and stores its outputs. */
CompilerRun cache_compile(const char *program, const CompilerCall *call, CacheResult *result);
