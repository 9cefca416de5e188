/* The commands that build and test a project, for each build system. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/init/detect_project.h"

/* Strings are NULL where the recipe needs no such key. */
typedef struct {
    GPtrArray *packages;
    char *fetch, *build, *test;
    const char *report;      /* the JUnit file that `test` writes */
    gboolean append_gencode; /* nothing tells nvcc the architecture, so its environment has to */
    char *pinned_sm;         /* what the project builds whatever it is asked for, as a value of the sm axis */
    const char *cuda_major;  /* "12" if only such toolkits will do */
    const char *caveat;      /* what will go wrong, and that only the project can mend */
} StepCommands;

StepCommands *step_commands_new(const DetectedProject *detected, const Inventory *inventory,
                                const Config *config);
void step_commands_free(StepCommands *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepCommands, step_commands_free)
