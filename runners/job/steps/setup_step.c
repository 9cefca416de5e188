#include "runners/job/steps/setup_step.h"

void setup_step_replay(const CellAttempt *attempt, const SetupFailure *failure)
{
    step_begin(attempt, STEP_SETUP);
    g_auto(StepRun) run = {0};
    if (!step_replay_output(attempt, failure->output, &run))
        return;
    run.observed->exit_reason = failure->reason;
    run.observed->status = failure->status;
    run.observed->limit = (LimitHit){.value = failure->limit, .not_reached = failure->below_limit};
    step_conclude(attempt, &run);
}
