/* Whether a finding only follows from an earlier one. */
#pragma once

#include "matrix/triage/finding.h"

/* How many lines before the end, or before the first wrapper, a clue still counts. */
#define CLUE_LINES 25
/* An error this near the end of a log is why it ended. */
#define ENDING_LINES 3
/* A missing tool or a network error this long before any wrapper was probably got past. */
#define ENVIRONMENT_ERROR_LINES 60

/* From the compiler's error that derailed it, or from its latest. Either may be NULL. */
gboolean follows_compile_error(const Finding *cascade_source, const Finding *latest, const Finding *finding);
/* From the end of a program, which `last` may tell of. It may be NULL. */
gboolean follows_program_exit(const Finding *last, const Finding *finding);
/* A program dies of what it said just before, or for want of the tool or card that it was warned of. */
gboolean follows_clue(const Finding *clue, const Finding *later);
