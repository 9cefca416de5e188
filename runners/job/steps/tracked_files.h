/* Tells the commit's own files from those that fetch downloaded or a build generated. */
#pragma once

#include "matrix/model/compile.h"

/* Call it before the fetch step. It keeps a list of the seed's files in the seed. */
gboolean tracked_files_save(const char *seed, GError **error);

/* Sets `tracked` in each Compile whose source is such a file, or has the name and the contents of one.
 * `checkout` is the path under which the compilers saw the checkout. */
void tracked_files_mark(const char *seed, const char *checkout, const GPtrArray *compiles);
