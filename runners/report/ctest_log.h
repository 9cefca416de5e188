/* Reads CTest's LastTest.log, which has the whole output of every test program. CTest's own output hides that
 * of a program that passes, and its report cuts it short. The text is untrusted. */
#pragma once

#include "matrix/triage/runner_output.h"

/* One run of a test program. */
typedef struct {
    char *name;
    gboolean passed;        /* as the log says it, which it also does of a program that was skipped */
    gboolean meant_to_fail; /* its PASS_REGULAR_EXPRESSION is not about passing, or it has WILL_FAIL */
    RunnerResults *runners; /* what the test runners in its output say */
    char *detail;           /* if they say that a case failed: the start of the output, and their summary */
} CtestProgram;

void ctest_program_free(CtestProgram *program);

typedef struct CtestLog CtestLog;

/* `rules` may be NULL, and must outlive the reader. */
CtestLog *ctest_log_new(const TriageRules *rules);
/* Any bytes, split anywhere. This is a SecretMaskSink. */
void ctest_log_feed(const char *data, gsize length, gpointer log);
/* Frees the reader, and returns the CtestPrograms in the log's order. WILL_FAIL is left to the caller. */
GPtrArray *ctest_log_finish(CtestLog *log);
