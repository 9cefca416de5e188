/* Reads CTest's LastTest.log, which has the whole output of every test program. CTest's own output hides that
 * of a program that passes, and its report cuts it short. The text is untrusted. */
#pragma once

#include "runners/report/test_program.h"

typedef struct CtestLog CtestLog;

/* `rules` may be NULL, and must outlive the reader. */
CtestLog *ctest_log_new(const TriageRules *rules);
/* Any bytes, split anywhere. This is a SecretMaskSink. */
void ctest_log_feed(const char *data, gsize length, gpointer log);
/* Frees the reader, and returns the TestPrograms in the log's order. WILL_FAIL is left to the caller. */
GPtrArray *ctest_log_finish(CtestLog *log);
