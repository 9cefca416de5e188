/* Finds and reads the logs that CTest writes during one run of a test step. */
#pragma once

#include "runners/report/ctest_log.h"

typedef struct CtestLogFiles CtestLogFiles;

/* Call it before the run. `workspace` holds all that the step can write. It borrows the rules, which may be
 * NULL, and the secrets to mask. */
CtestLogFiles *ctest_log_files_expect(const char *workspace, const TriageRules *rules, GStrv secrets);
void ctest_log_files_free(CtestLogFiles *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CtestLogFiles, ctest_log_files_free)

/* Says that the step sees `relative`, a folder of the workspace, as `seen`. */
void ctest_log_files_add_mount(CtestLogFiles *logs, const char *relative, const char *seen);
/* Takes the step's output as it comes. When a run of CTest ends, it replaces the log of the run before. So a
 * log is read as soon as the output shows that CTest starts again in its folder. */
void ctest_log_files_watch(const char *data, gsize length, gpointer logs);
/* Call it after the run. Returns the CtestPrograms of all the logs, oldest first, which `logs` owns. */
const GPtrArray *ctest_log_files_read(CtestLogFiles *logs);
