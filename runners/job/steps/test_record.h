/* Records a step's tests in the outcome, for each run of the step. */
#pragma once

#include "runners/job/steps/step.h"

typedef struct TestRecord TestRecord;

/* For the attempt's latest step. Borrows its arguments; `card` may be NULL. */
TestRecord *test_record_new(const CellAttempt *attempt, const char *card);
void test_record_free(TestRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRecord, test_record_free)

/* The tests of one run of the step. */
typedef struct {
    const GPtrArray *cases; /* JunitCase */
    gboolean has_reports;
    CaseCounts counted;
    gboolean retried; /* a test runner ran a failed case again */
} TestRunResults;

void test_record_add_run(TestRecord *record, const TestRunResults *results, const StepVerdict *verdict,
                         gint64 duration_ms);
