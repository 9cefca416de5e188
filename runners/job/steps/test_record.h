/* Keeps the tests of a step in its outcome, round by round, and joins what the reports say of them with the
 * failures that the log gave. */
#pragma once

#include "runners/job/steps/step.h"

typedef struct TestRecord TestRecord;

/* For the attempt's latest step. Borrows its arguments; `card` may be NULL. */
TestRecord *test_record_new(const CellAttempt *attempt, const char *card);
void test_record_free(TestRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRecord, test_record_free)

/* Call it once a round is judged. `cases` are its JunitCases, or NULL. A failed test that the log does not
 * explain gets a failure from its report. */
void test_record_add_run(TestRecord *record, const GPtrArray *cases, gint64 duration_ms);
