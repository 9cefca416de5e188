/* Keeps the runs of test runners that one output shows. A run inside another run is only the output of a
 * test, which may run a failing suite on purpose. So the inner run is dropped when the outer run ends. */
#pragma once

#include "matrix/model/test_result.h"
#include "matrix/triage/line_splitter.h"

typedef enum {
    RUNNER_CTEST,
    RUNNER_GOOGLETEST,
    RUNNER_CATCH2,
    RUNNER_DOCTEST,
    RUNNER_PYTEST,
    RUNNER_UNITTEST,
    RUNNER_CARGO,
    RUNNER_MESON,
    /* These judge the runs inside them, and their own results are not read. */
    RUNNER_CTEST_LOG, /* a LastTest.log that the step prints */
    RUNNER_BAZEL,
    /* No runner: such a run is one line of a shell, which says that a program crashed. */
    RUNNER_SHELL,
} TestRunner;

typedef struct {
    char *name; /* as in the runner's JUnit report */
    TestState state;
    int earlier_failures; /* failed tries that the runner made before this one */
} RunnerCase;

void runner_case_free(RunnerCase *test);

/* One run of a test runner. */
typedef struct {
    TestRunner runner;
    char *banner;      /* the line that started it, or NULL if it printed none */
    char *running;     /* the case that has started and has no result yet, or NULL */
    gboolean is_retry; /* it runs only what failed in the run before */
    GPtrArray *cases;  /* RunnerCase: those that the output names */
    GHashTable *cases_by_name;
    CaseCounts counts;        /* an expected failure counts as skipped */
    gint64 expected_failures; /* among the skipped */
    gint64 retries;           /* failed tries that the runner repeated */
    QuotedLine summary;
    QuotedLine failure;    /* the last line that says that the run failed */
    char *failure_context; /* that line and those before it, each ending with a newline */
    GPtrArray *inner;      /* the RunnerRuns that ended while this one was open */
} RunnerRun;

/* Sets the result of a case, and returns the case. Returns NULL if there are too many cases to keep. */
RunnerCase *runner_run_set_case(RunnerRun *run, const char *name, TestState state);
/* `name` may be NULL. */
void runner_run_set_running(RunnerRun *run, const char *name);
/* Records that a retry made up for the run's failures. */
void runner_run_mark_retried(RunnerRun *run);

typedef struct RunnerRuns RunnerRuns;

RunnerRuns *runner_runs_new(void);
void runner_runs_free(RunnerRuns *runs);

/* Starts a run inside the open runs. `banner` may be NULL. */
RunnerRun *runner_runs_open(RunnerRuns *runs, TestRunner runner, const char *banner);
/* The innermost open run of this runner, or NULL. */
RunnerRun *runner_runs_find_open(const RunnerRuns *runs, TestRunner runner);
/* The open run of this runner that is running the case, or NULL. */
RunnerRun *runner_runs_find_running(const RunnerRuns *runs, TestRunner runner, const char *name);
/* Drops the open runs inside this open run, which has shown that they are over. */
void runner_runs_return_to(RunnerRuns *runs, const RunnerRun *run);
void runner_runs_close(RunnerRuns *runs, RunnerRun *run);
/* The run that ended last in the innermost open run, or outside any; or NULL. */
RunnerRun *runner_runs_last_closed(const RunnerRuns *runs);
/* Ends the output, and returns the outermost RunnerRuns in their order, which `runs` still owns. A run that
 * never ended has judged nothing, so the runs inside it are among them. */
const GPtrArray *runner_runs_finish(RunnerRuns *runs);
