/* Finds and reads the logs that CTest and Meson write during one run of a test step. */
#pragma once

#include "runners/report/test_program.h"

typedef struct ProgramLogs ProgramLogs;

/* Call it before the run. `workspace` holds all that the step can write. It borrows the rules, which may be
 * NULL, and the secrets to mask. */
ProgramLogs *program_logs_expect(const char *workspace, const TriageRules *rules, GStrv secrets);
void program_logs_free(ProgramLogs *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgramLogs, program_logs_free)

/* Says that the step sees `relative`, a folder of the workspace, as `seen`. */
void program_logs_add_mount(ProgramLogs *logs, const char *relative, const char *seen);
/* Takes the step's output as it comes. When a run of CTest ends, it replaces the log of the run before. So a
 * log is read as soon as the output shows that CTest starts again in its folder, or that Meson has ended. */
void program_logs_watch(const char *data, gsize length, gpointer logs);
/* Call it after the run. Returns the TestPrograms of all the logs, oldest first, which `logs` owns. */
const GPtrArray *program_logs_read(ProgramLogs *logs);
