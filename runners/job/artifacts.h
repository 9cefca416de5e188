/* Takes what a cell built out of its workspace. */
#pragma once

#include "matrix/model/outcome.h"

#define ARTIFACTS_MAX_FILES 10000
#define ARTIFACTS_MAX_BYTES (G_GINT64_CONSTANT(4) << 30)

/* Copies the files that the glob patterns match in the subdirectory (or NULL), and all that is in the folders
 * that they match, to the same paths under `destination`, syncs them, and adds them to the outcome. Nothing
 * outside `checkout` is read. A pattern that matches no file is HEDDLE_ERROR_NOT_FOUND; trouble of the
 * machine's has another domain. */
gboolean artifacts_collect(const char *checkout, const char *subdirectory, GStrv patterns,
                           const char *destination, Outcome *outcome, GError **error);

/* Puts a cell's folder of artifacts on disk, with the two folders above it, so that a power cut cannot leave
 * a verdict whose artifacts are missing. A folder that does not exist is fine. The error is a G_FILE_ERROR.
 */
gboolean artifacts_sync(const char *folder, GError **error);
/* Whether the folder has each artifact of the outcome, with the right hash. */
gboolean artifacts_are_intact(const char *folder, const Outcome *outcome);
