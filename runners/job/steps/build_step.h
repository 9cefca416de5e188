/* Runs a cell's build step, keeps its artifacts, and has matrix/verdict/ hold both to the cell's label. */
#pragma once

#include "matrix/model/compile.h"
#include "runners/job/steps/step.h"

/* Returns as step_run does. It also sets the outcome's evidence. Without `keep_artifacts`, only the compiles
 * are judged. */
gboolean build_step_run(const CellAttempt *attempt, gboolean keep_artifacts);

/* Fails the latest step, which is fetch, if it compiled device code. Returns as step_run does. */
gboolean build_step_check_fetch(const CellAttempt *attempt, const CompileRecords *records);
