/* Runs one step of a recipe, and says what became of it. */
#pragma once

#include "matrix/triage/test_output_scan.h"
#include "runners/job/env/cell_env.h"
#include "runners/job/job_log.h"
#include "runners/sandbox/supervise.h"

/* One try at a cell. Its steps share the log, the outcome and the time limit. */
typedef struct {
    CellEnv *env;
    JobLog *log;
    Outcome *outcome;
    gint64 deadline; /* on the monotonic clock */
} CellAttempt;

/* Adds the step to the outcome. If it does not pass, adds its failures, concludes the outcome and returns
 * FALSE. */
gboolean step_run(const CellAttempt *attempt, const char *name, const char *script);

/* The parts of step_run, for a step that has more to it. */
typedef struct {
    ExitInfo exit_info;
    Triage *triage;
    gboolean silent;
    gint64 duration_ms;
} StepRun;

void step_run_clear(StepRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepRun, step_run_clear)

Step *step_begin(const CellAttempt *attempt, const char *name);
Step *step_latest(const CellAttempt *attempt);
/* Runs the script once as the latest step, and fills a zeroed `run`. `scrutiny` may be NULL. If that cannot
 * be done, concludes the outcome and returns FALSE. */
gboolean step_execute(const CellAttempt *attempt, const char *script, TestOutputScan *output_scan,
                      StepRun *run);
/* By how the script ended. Returns as step_run does. */
gboolean step_evaluate(const CellAttempt *attempt, const StepRun *run);
/* Adds what the triage found to the outcome. Only once for a run, and step_evaluate does it unless that
 * passed.
 */
void step_take_failures(const CellAttempt *attempt, const StepRun *run, gboolean only_text_explains);

void step_skip(const CellAttempt *attempt, const char *name, const char *reason);

/* A failure that the runner saw for itself. */
typedef struct {
    Category category;
    const char *subject; /* what identifies it, with the file */
    const char *file;
    const char *message;
    const char *hint; /* NULL for the category's own */
} DetectedFailure;

/* Fails the latest step and the cell, with this as the root cause. Returns FALSE. */
gboolean step_fail(const CellAttempt *attempt, const DetectedFailure *detected);
/* Ends the cell as one about which we could not find out. Returns FALSE. */
gboolean step_end_with_error(const CellAttempt *attempt, const char *reason);
