/* Compiles through the cache. ccache keeps the results, checks their headers and holds the size down. It
 * never sees the real command, because what it makes of nvcc's gives false hits. */
#pragma once

#include "runners/shim/compiler_call.h"
#include "runners/shim/run_compiler.h"

bool cache_is_on(void);

/* Gives the call's outputs from the cache, or else runs the program and keeps what it makes. */
CompilerRun cache_compile(const char *program, const CompilerCall *call, bool *hit);
