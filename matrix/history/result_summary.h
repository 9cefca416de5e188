/* Summarizes what passed and failed in a build, without times, texts and ids. Most builds of a branch have
 * the same results as the build before, so a long history needs only a few summaries. */
#pragma once

#include "matrix/model/cell.h"

/* Identifies the failure to look for in a summary. The members are borrowed. */
typedef struct {
    const char *signature;
    const char *step; /* or NULL */
    const char *test; /* or NULL */
} FailureKey;

/* What one cell shows about a failure. */
typedef enum {
    FAILURE_UNDECIDED,     /* the cell gave no verdict, or did not get that far */
    FAILURE_PRESENT,       /* the failure is one of the cell's causes */
    FAILURE_SECONDARY,     /* the cell has the failure, but after another failure */
    FAILURE_ABSENT,        /* the step, or the test, ran and passed */
    FAILURE_STEP_REMOVED,  /* the cell passed, and its recipe has no such step */
    FAILURE_TESTS_REMOVED, /* the step passed, without the tests that had failed */
} FailureStatus;

typedef struct ResultSummary ResultSummary;

/* Summarizes these Cells, which keep their order. */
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
/* Whether the cell passed or failed. */
gboolean result_summary_has_verdict(const ResultSummary *summary, int cell);
/* `cell` may be -1. */
FailureStatus result_summary_status(const ResultSummary *summary, int cell, const FailureKey *failure_key);
/* Like result_summary_status, for a combination that had the failure in `failed_cell` of an earlier
 * summary, `failed`. Only that summary says which tests failed, so only this function returns
 * FAILURE_TESTS_REMOVED. */
FailureStatus result_summary_status_after(const ResultSummary *summary, int cell,
                                          const FailureKey *failure_key, const ResultSummary *failed,
                                          int failed_cell);
