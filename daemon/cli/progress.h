/* Shows a build as it goes, on standard error: a line for each cell that ends and, on a terminal, one more
 * that keeps changing. */
#pragma once

#include "matrix/verdict/build.h"

typedef struct Progress Progress;

Progress *progress_new(void);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Call it about once a second at least, with the build as it now stands. */
void progress_show(Progress *progress, const Build *build);
