/* The one place that decides what a run of a step comes to. A live run and `reclassify` both call it. */
#pragma once

#include "matrix/model/outcome.h"
#include "matrix/verdict/step_findings.h"

typedef struct {
    StepState state;
    CellState cell_state; /* CELL_RUNNING if the step passed */
    char *reason;         /* for the cell; NULL if the step passed */
    GPtrArray *failures;  /* Failure, root cause first */
    GPtrArray *notes;     /* lines to add to the log after the output; a failure may point at one */
    gboolean may_retry;   /* another run of the script could end differently */

    /* For the record of the step's tests. The state is the step's, except that tests which failed because of
     * the machine still failed. */
    StepState tests_state;
    GPtrArray *case_failures; /* a Failure for each FailedCase; empty unless the tests failed */
} StepVerdict;

StepVerdict *step_verdict_decide(const StepObservations *observed, const StepFindings *findings);

void step_verdict_free(StepVerdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepVerdict, step_verdict_free)
