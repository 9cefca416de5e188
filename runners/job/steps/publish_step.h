/* Runs a build's publish step, with a network and the artifacts of the cells. */
#pragma once

#include "runners/job/steps/step.h"

/* Concludes the outcome, or returns FALSE if the step could not be set up. */
gboolean publish_step_execute(const Job *job, const Recipe *recipe, JobLog *log, Outcome *outcome,
                              GError **error);
