/* nvcc's own account of the steps that it would run, which already allows for every flag, options file and
 * variable that can change them. */
#pragma once

#include <stdbool.h>

typedef struct {
    char *steps;   /* the same command always gets the same text, but for its temporary names */
    bool whole;    /* false if nvcc gave up */
    bool threaded; /* whether the real call runs steps side by side */
} DryRun;

DryRun dry_run(char **arguments);

/* Whether the build gives nvcc this option, which is named without its dashes and takes no value. */
bool dry_run_has_option(char **arguments, const char *name);
