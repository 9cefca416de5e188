/* Runs `nvcc --dryrun` to get the steps that nvcc would run. The list already reflects every flag, options
 * file and variable that can change the steps. */
#pragma once

#include <stdbool.h>

typedef struct {
    char *steps;   /* the same command always gives the same text, except for temporary names */
    bool whole;    /* false if the dry run failed */
    bool threaded; /* whether the real call runs steps in parallel */
} DryRun;

DryRun dry_run(char **arguments);
/* What `clang -### -v` prints for the call. */
char *dry_run_of_clang(const char *program, char **arguments);

/* Whether the build gives nvcc this option, which is named without its dashes and takes no value. */
bool dry_run_has_option(char **arguments, const char *name);
