/* Reads what test runners say of their own runs: CTest, GoogleTest, Catch2, doctest, pytest, unittest, Cargo
 * and Meson. Their lines count only as they print them, at the start of a line, so an indented or prefixed
 * quotation does not. */
#pragma once

#include "matrix/triage/runner_results.h"
#include "matrix/triage/triage.h"

typedef struct RunnerOutput RunnerOutput;

/* `rules` may be NULL, and must outlive the reader. A line that they ignore fails no run. */
RunnerOutput *runner_output_new(const TriageRules *rules);
void runner_output_free(RunnerOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunnerOutput, runner_output_free)

void runner_output_read(RunnerOutput *output, const Line *line);
/* Ends the output. Call it only once. The caller owns the result. */
RunnerResults *runner_output_finish(RunnerOutput *output);
