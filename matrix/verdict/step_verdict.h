/* The one place that decides what a run of a step comes to. A live run and `reclassify` both call it. */
#pragma once

#include "matrix/model/outcome.h"
#include "matrix/verdict/step_findings.h"

/* What a step's use of its cards comes to. */
typedef struct {
    CardUse use;
    gboolean code_ran;    /* a launch was accepted that earns `ran` or `ran-jit` */
    char *reason;         /* for the step: why it shows less than it might; or NULL */
    gboolean voids_tests; /* the machine is to blame, so no try of the step's tests counts */
} CardVerdict;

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

    CardVerdict card; /* all zeros unless the step ran on cards */
} StepVerdict;

StepVerdict *step_verdict_decide(const StepObservations *observed, const StepFindings *findings);

void step_verdict_free(StepVerdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepVerdict, step_verdict_free)
