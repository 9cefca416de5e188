/* What one cell of a ResultSummary shows about a failure. */
#pragma once

#include "matrix/history/result_summary.h"

/* Identifies the failure to look for in a summary. The members are borrowed. */
typedef struct {
    const char *signature;
    const char *step; /* or NULL */
    const char *test; /* or NULL */
} FailureKey;

typedef enum {
    FAILURE_UNDECIDED,     /* the cell gave no verdict, or did not get that far */
    FAILURE_PRESENT,       /* the failure is one of the cell's causes */
    FAILURE_UNCONFIRMED,   /* the same, but it came only once, from tests that are known to be flaky */
    FAILURE_SECONDARY,     /* the cell has the failure, but after another failure */
    FAILURE_ABSENT,        /* the step, or the test, ran and passed */
    FAILURE_STEP_REMOVED,  /* the cell passed, and its recipe has no such step */
    FAILURE_TESTS_REMOVED, /* the step passed, and nothing shows that the tests which had failed ran */
} FailureStatus;

typedef struct {
    const ResultSummary *summary; /* NULL for no cell */
    int index;
} SummarizedCell;

/* `cell` may be -1. */
FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key);

/* The next two also compare the cell with earlier cells of the same combination. `good` is the last one that
 * passed, if there is one. */

/* A step that failed after fewer tests than `good` ran may have stopped before the failure's test. */
FailureStatus failure_status_after_pass(SummarizedCell cell, const FailureKey *failure_key,
                                        SummarizedCell good);
/* `failed` had the failure. FAILURE_ABSENT means that it is fixed: the tests that failed have run and passed.
 * Only this function returns FAILURE_TESTS_REMOVED. */
FailureStatus failure_status_after_failure(SummarizedCell cell, const FailureKey *failure_key,
                                           SummarizedCell failed, SummarizedCell good);
