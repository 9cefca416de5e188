/* Copies the files that a step declares as its `inputs` out of a checkout, and hashes them. The copy holds
 * nothing that the hash does not cover, so a step that sees only the copy cannot tell two commits with the
 * same hash apart. */
#pragma once

#include "matrix/model/source.h"

#define STEP_INPUTS_MAX_FILES 200000
#define STEP_INPUTS_MAX_BYTES (G_GINT64_CONSTANT(64) << 30)

/* Makes `destination`, which must not exist, a checkout with only the files and folders that match the glob
 * patterns. The patterns start in the source's subdirectory. Nothing outside `checkout` is read.
 *
 * Links stay links, and bring what they lead to in the checkout, except that a link inside a matched folder
 * does not bring a folder above it. All files get fixed times, which show only whether they were written
 * after `build_start` (see build_start.h), and whether they were committed.
 *
 * Returns a hash of the names, modes, contents and links, which the caller frees. Errors of the project are
 * HEDDLE_ERROR_NOT_FOUND for a pattern that matches nothing, HEDDLE_ERROR_RECIPE and HEDDLE_ERROR_TOO_LARGE.
 * Any other error is the machine's. After an error, the caller removes `destination`. */
char *step_inputs_collect(const char *checkout, const Source *source, gint64 build_start, GStrv patterns,
                          const char *destination, GError **error);
/* Whether step_inputs_collect failed because of the project. */
gboolean step_inputs_is_project_error(const GError *error);
