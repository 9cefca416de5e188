/* Runs the real compilers. */
#pragma once

#include "runners/shim/file_observer.h"
#include "runners/shim/text.h"

#define MAX_CAPTURE_BYTES (16L * 1024 * 1024)

typedef struct {
    int status;
    long peak_memory; /* KiB, of its largest process */
    long cpu_ms;      /* of all its processes */
    Text printed[2];  /* on its standard output and error; cut short past MAX_CAPTURE_BYTES */
} CompilerRun;

/* From now on, each program that is run gets a pid namespace of its own. It needs ISOLATION_NAMESPACE. */
void run_as_process_one(void);

/* From now on, each program that is run loads this library of the toolkit view. */
void run_with_library(const char *name);

/* From now on, the shim lives to write its record if the reader of its output ends, as `head` does. */
void run_despite_closed_output(void);

/* The program's output goes to the shim's own output, and the result has a copy. */
CompilerRun run_compiler(const char *program, char **arguments);
/* Also reports the files that the program uses to `observer`, unless that is NULL. */
CompilerRun run_compiler_observed(const char *program, char **arguments, FileObserver *observer);
