/* Runs one step of a recipe, and records its result. */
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

/* The parts of step_run, for steps that need to do more between them. */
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
/* Runs the script once as the latest step, and fills a zeroed `run`. `output_scan` may be NULL. If the script
 * cannot be run, concludes the outcome and returns FALSE. */
gboolean step_execute(const CellAttempt *attempt, const char *script, TestOutputScan *output_scan,
                      StepRun *run);
/* Decides the step's result from how the script ended. Returns as step_run does. */
gboolean step_evaluate(const CellAttempt *attempt, const StepRun *run);
/* Adds the failures that the triage found to the outcome. Call it only once for a run. step_evaluate does it
 * unless the run passed. */
void step_take_failures(const CellAttempt *attempt, const StepRun *run, gboolean only_text_explains);

void step_skip(const CellAttempt *attempt, const char *name, const char *reason);

/* A failure that the runner detected itself, as opposed to one found in the log. */
typedef struct {
    Category category;
    const char *subject; /* identifies the failure, together with `file` */
    const char *file;
    const char *message;
    const char *hint; /* NULL for the category's own */
} DetectedFailure;

/* Fails the latest step and the cell, with this as the root cause. Returns FALSE. */
gboolean step_fail(const CellAttempt *attempt, const DetectedFailure *detected);
/* Ends the cell with the state `error`, which means that we could not find out. Returns FALSE. */
gboolean step_end_with_error(const CellAttempt *attempt, const char *reason);
