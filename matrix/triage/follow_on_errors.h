/* Decides whether a finding is only a consequence of an earlier finding. */
#pragma once

#include "matrix/triage/finding.h"

/* How many lines before the end, or before the first wrapper, a clue still counts. */
#define CLUE_LINES 25
/* An error within this many lines of the end of a log is why the log ended. */
#define ENDING_LINES 3
/* If no wrapper fails within this many lines of a missing tool or a network error, the build probably
 * recovered from it. */
#define ENVIRONMENT_ERROR_LINES 60

/* Whether the finding follows from `cascade_source`, a compiler error that causes more errors, or from
 * `latest`, the compiler's latest error. Either may be NULL. */
gboolean follows_compile_error(const Finding *cascade_source, const Finding *latest, const Finding *finding);
/* Whether the finding follows from the exit of a program, which the previous finding `last` may report.
 * `last` may be NULL. */
gboolean follows_program_exit(const Finding *last, const Finding *finding);
/* Whether the clue explains `later`. For example, a program crashes just after it printed the clue, or
 * fails for lack of the tool or card that the clue warned about. */
gboolean follows_clue(const Finding *clue, const Finding *later);
