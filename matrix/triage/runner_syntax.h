/* What the readers of each test runner's lines share. Only for runner_output.c and runner_syntax_*.c. */
#pragma once

#include "matrix/triage/pattern.h"
#include "matrix/triage/runner_output.h"

struct RunnerOutput {
    const TriageRules *rules;
    Matcher *matcher; /* holds the match of the current line */
    RunnerRuns *runs;
    const Line *line;
    TestRunner runner; /* whose line it is */
    GString *recent;   /* the latest lines up to the current line, each ending with a newline */
};

/* One kind of line. A table of these ends with a NULL pattern, and its first match counts. */
typedef struct {
    TestRunner runner;
    const char *pattern; /* matches at the start of a line */
    void (*read)(RunnerOutput *output);
} RunnerSyntax;

extern const RunnerSyntax RUNNER_SYNTAX_CPP[], RUNNER_SYNTAX_PYTHON[], RUNNER_SYNTAX_BUILD_TOOLS[];

/* The `read` of a line that starts a run. */
void runner_read_banner(RunnerOutput *output);
/* The `read` of a summary that ends a run, with counts as runner_output_counts takes them. */
void runner_read_summary(RunnerOutput *output);

/* The innermost open run of the line's runner. If there is none, the run printed no banner, and starts
 * now. */
RunnerRun *runner_output_current(RunnerOutput *output);
/* The same, but if that run is in the middle of a case, the line belongs to a new run inside the case. */
RunnerRun *runner_output_current_between_cases(RunnerOutput *output);
/* The run that has just ended, if it is of the line's runner; else NULL. */
RunnerRun *runner_output_just_closed(const RunnerOutput *output);
/* The number in the line's first match of `pattern`, which has one group; or 0. */
gint64 runner_output_number(const RunnerOutput *output, const char *pattern);
/* The line `back` lines before the current line, or "". The caller frees it. */
char *runner_output_earlier_line(const RunnerOutput *output, int back);
/* The numbers before "passed", "failed", and "skipped" or "ignored". */
CaseCounts runner_output_counts(const RunnerOutput *output);
/* Makes the current line the run's summary. */
void runner_output_quote_summary(const RunnerOutput *output, RunnerRun *run);
/* Records that the current line says that the run failed. */
void runner_output_fail(const RunnerOutput *output, RunnerRun *run);
/* Ends the run with the current line as its summary, which decides whether the run failed. */
void runner_output_conclude(RunnerOutput *output, RunnerRun *run, gboolean failed);
