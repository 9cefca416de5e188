/* The inside of a ResultSummary, for result_summary.c, its JSON codec and failure_status.c. */
#pragma once

#include "matrix/history/result_summary.h"

/* What a step's result says about the tests in the step. Stored by number. */
typedef enum {
    COVERAGE_NONE,
    COVERAGE_PASSED,
    COVERAGE_REPORTED,   /* it failed, and its reports say which tests passed */
    COVERAGE_ASSERTIONS, /* it has no reports, but only assertions failed, which may let the other tests run
                          */
    COVERAGE_LISTED,     /* it passed, and the cell lists every test of its reports or its output */
} StepCoverage;

/* The role of a signature in a cell. If it has several, the highest counts. Stored by number. */
typedef enum {
    ROLE_FLAKY,
    ROLE_SECONDARY,
    ROLE_CAUSE,
    ROLE_UNCONFIRMED_CAUSE,
} FailureRole;

/* The results of one cell. All the tables have names as their keys. */
typedef struct {
    char *key;
    CellState state;
    GHashTable *steps;      /* each step that the cell reached, with a StepCoverage */
    GHashTable *signatures; /* the signatures of its failures, each with a FailureRole */
    GHashTable *not_passed; /* the set of tests that failed or were skipped */
    GHashTable
        *failed_tests;   /* by signature: the set of tests that failed with it, named as in the reports */
    guint passed_tests;  /* an index into the summary's `passed_tests` */
    GHashTable *counted; /* by step: the CaseCounts of its test runners, if they gave any */
    gboolean reused;
} CellSummary;

struct ResultSummary {
    GPtrArray *cells;   /* CellSummary */
    GHashTable *by_key; /* index + 1 */
    /* Each item is a table by step, of the sets of tests that the step's reports or output name as passed.
     * Most cells pass the same tests, so they share an item. */
    GPtrArray *passed_tests;
};

ResultSummary *result_summary_new_empty(void);
/* Adds a cell whose tables are empty, and returns it. */
CellSummary *result_summary_add_cell(ResultSummary *summary, const char *key, CellState state);

/* Either argument may be NULL. */
gboolean name_table_has(GHashTable *table, const char *name);
/* 0 if the table lacks the name. */
int name_table_number(GHashTable *table, const char *name);

/* A table of sets of names. */
GHashTable *name_sets_new(void);
void name_sets_add(GHashTable *sets, const char *set, const char *name);
