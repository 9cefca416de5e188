/* Runs one step of a recipe, observes it, and records the verdict that matrix/verdict/ gives. */
#pragma once

#include "matrix/verdict/step_verdict.h"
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
    StepObservations *observed;
    OutputReader *reader;
    StepFindings *findings; /* set by step_judge */
    StepVerdict *verdict;   /* the same */
    gint64 duration_ms;
    gint64 run_time;   /* as in ExitInfo */
    gint64 log_offset; /* of the output */
    /* If the caller sets it, it gets the output too. */
    void (*watch)(const char *data, gsize length, gpointer context);
    gpointer watch_context;
    PeriodicCall periodic; /* the caller may set it */
} StepRun;

void step_run_clear(StepRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepRun, step_run_clear)

Step *step_begin(const CellAttempt *attempt, const char *name);
Step *step_latest(const CellAttempt *attempt);
/* Runs the script once as the latest step, and fills `run`. If the script cannot be run, concludes
 * the outcome and returns FALSE. The caller may then add to the observations. */
gboolean step_execute(const CellAttempt *attempt, const char *script, StepRun *run);
/* Sets the run's verdict, but records nothing. The caller may then add to the observations again. */
const StepVerdict *step_judge(const CellAttempt *attempt, StepRun *run);
/* Judges the run, and writes the verdict to the log and the outcome. Returns as step_run does. */
gboolean step_conclude(const CellAttempt *attempt, StepRun *run);

/* Like step_execute, but writes this text to the log in place of running a script. */
gboolean step_replay_output(const CellAttempt *attempt, const char *text, StepRun *run);

void step_skip(const CellAttempt *attempt, const char *name, const char *reason);

/* Fails the latest step, whose script passed, because of what it left behind. The arguments are those of a
 * FailedCheck. Returns FALSE. */
gboolean step_fail_check(const CellAttempt *attempt, Category category, const char *subject,
                         const char *message, const char *hint);
/* Ends the cell with the state `error`, which means that we could not find out. Returns FALSE. */
gboolean step_end_with_error(const CellAttempt *attempt, const char *reason);
