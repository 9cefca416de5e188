/* Chooses the commands that build and test a project, for each build system. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/init/detect_project.h"

/* Strings are NULL where the recipe needs no such key. */
typedef struct {
    GPtrArray *packages;
    char *fetch, *build, *test;
    const char *report;      /* the JUnit file that `test` writes */
    gboolean append_gencode; /* the build passes no architecture to nvcc, so the environment must */
    char *pinned_sm;         /* the sm axis value that the project always builds, whatever it is asked for */
    const char *cuda_major;  /* "12" if only such toolkits will do */
    const char *caveat;      /* a problem that only the project can fix */
} StepCommands;

StepCommands *step_commands_new(const DetectedProject *detected, const Inventory *inventory,
                                const Config *config);
void step_commands_free(StepCommands *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepCommands, step_commands_free)
