/* Records a step's tests in the outcome, for each run of the step. It matches the tests in the reports with
 * the failures found in the log. */
#pragma once

#include "runners/job/steps/step.h"

typedef struct TestRecord TestRecord;

/* For the attempt's latest step. Borrows its arguments; `card` may be NULL. */
TestRecord *test_record_new(const CellAttempt *attempt, const char *card);
void test_record_free(TestRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRecord, test_record_free)

/* Call it after a run has been evaluated. `cases` are the run's JunitCases, or NULL. A failed test that the
 * log does not explain gets a failure made from its report. */
void test_record_add_run(TestRecord *record, const GPtrArray *cases, gint64 duration_ms);
