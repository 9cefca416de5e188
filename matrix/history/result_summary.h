/* What a build proves, without its times, texts and ids. Most builds of a branch prove the same as the one
 * before, so a long history is a few pictures. */
#pragma once

#include "matrix/model/cell.h"

/* What is looked for in a picture. Its members are borrowed. */
typedef struct {
    const char *signature;
    const char *step; /* or NULL */
    const char *test; /* or NULL */
} FailureKey;

/* What one cell says of a fault. */
typedef enum {
    FAILURE_UNDECIDED,     /* it gave no verdict, or did not get that far */
    FAILURE_PRESENT,       /* the fault is one of its causes */
    FAILURE_SECONDARY,     /* the fault is there, behind another failure */
    FAILURE_ABSENT,        /* the step, or the test, ran and passed */
    FAILURE_STEP_REMOVED,  /* it passed, and its recipe has no such step */
    FAILURE_TESTS_REMOVED, /* the step passed, without the tests that had failed */
} FailureStatus;

typedef struct ResultSummary ResultSummary;

/* Of these Cells, which keep their order. */
ResultSummary *result_summary_new(const GPtrArray *cells);
void result_summary_free(ResultSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultSummary, result_summary_free)

json_t *result_summary_to_json(const ResultSummary *summary);
ResultSummary *result_summary_from_json(const json_t *json);

int result_summary_size(const ResultSummary *summary);
/* The axes_key of a cell. */
const char *result_summary_key(const ResultSummary *summary, int cell);
/* The cell with that key, or -1. */
int result_summary_find(const ResultSummary *summary, const char *key);
/* Whether it passed or failed. */
gboolean result_summary_has_verdict(const ResultSummary *summary, int cell);
/* `cell` may be -1. */
FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key);
/* The same, for a combination that the fault struck in a cell of another picture. Only that one can say which
 * of the reports' tests to look for, so only this gives FAILURE_TESTS_REMOVED. */
FailureStatus result_summary_status_after(const ResultSummary *summary, int cell,
                                          const FailureKey *failure_key, const ResultSummary *failed,
                                          int failed_cell);
