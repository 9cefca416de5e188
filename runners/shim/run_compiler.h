/* Runs the real compilers. */
#pragma once

#include "runners/shim/text.h"

#define MAX_CAPTURE_BYTES (16L * 1024 * 1024)

typedef struct {
    int status;
    long peak_memory; /* KiB, of its largest process */
    Text printed[2];  /* on its standard output and error, if captured; cut short past MAX_CAPTURE_BYTES */
} CompilerRun;

/* From now on, each program that is run gets a pid namespace of its own. It needs ISOLATION_NAMESPACE. */
void run_as_process_one(void);

/* The program's output goes to the shim's own output, whether or not it is also captured. */
CompilerRun run_compiler(const char *program, char **arguments, bool capture);
