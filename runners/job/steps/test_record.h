/* Records a step's tests in the outcome, for each run of the step. */
#pragma once

#include "runners/job/steps/step.h"

typedef struct TestRecord TestRecord;

/* For the attempt's latest step. Borrows its arguments; `card` may be NULL. */
TestRecord *test_record_new(const CellAttempt *attempt, const char *card);
void test_record_free(TestRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRecord, test_record_free)

/* `cases` are the run's JunitCases, or NULL. */
void test_record_add_run(TestRecord *record, const GPtrArray *cases, const StepVerdict *verdict,
                         gint64 duration_ms);
