/* What the test runners in one output say, taken together. */
#pragma once

#include "matrix/triage/runner_runs.h"

typedef struct {
    CaseCounts counts;
    gint64 cases_run;       /* outside CTest and Meson; an expected failure has run */
    gint64 programs_passed; /* under those two */
    gint64 retries;         /* failed tries that a runner repeated */
    QuotedLine summary;     /* of the first run that has one */
    QuotedLine failure;     /* the line that says that a run failed, or that starts a case that never ended */
    const char *failed_runner;   /* the name of that run's runner */
    gboolean cut_short;          /* that run stopped in the middle of a case */
    GPtrArray *failure_contexts; /* the `failure_context` of each run that failed */
    /* RunnerCase: those of the runs that name the cases that pass, and the cases that were retried. */
    GPtrArray *cases;
    GArray *crashes;     /* QuotedLine: the first few lines in which a shell says that a program crashed */
    GHashTable *not_run; /* the names of the programs that CTest skipped */
} RunnerResults;

/* Adds up the outermost RunnerRuns, after marking those that a later run has retried with success. */
RunnerResults *runner_results_new(const GPtrArray *runs);
void runner_results_free(RunnerResults *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunnerResults, runner_results_free)
