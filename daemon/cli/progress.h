/* Shows a build's progress on standard error. It prints a line for each cell that ends and, on a terminal, a
 * status line that is redrawn. */
#pragma once

#include "matrix/verdict/build.h"

typedef struct Progress Progress;

Progress *progress_new(void);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Call it at least about once a second, with the build's current state. */
void progress_show(Progress *progress, const Build *build);
