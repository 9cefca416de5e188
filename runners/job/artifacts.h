/* Copies a cell's artifacts out of its workspace. */
#pragma once

#include "matrix/model/outcome.h"

#define ARTIFACTS_MAX_FILES 10000
#define ARTIFACTS_MAX_BYTES (G_GINT64_CONSTANT(4) << 30)

/* Copies the files that match the glob patterns, and the contents of matching folders, to the same paths
 * under `destination`. Then syncs them and adds them to the outcome. The patterns start in `subdirectory`,
 * which may be NULL. Nothing outside `checkout` is read. A pattern that matches no file is
 * HEDDLE_ERROR_NOT_FOUND. An error of the machine has another domain. */
gboolean artifacts_collect(const char *checkout, const char *subdirectory, GStrv patterns,
                           const char *destination, Outcome *outcome, GError **error);

/* Syncs a cell's artifact folder and the two folders above it, so that a power cut cannot leave a verdict
 * whose artifacts are missing. A folder that does not exist is not an error. The error is a G_FILE_ERROR. */
gboolean artifacts_sync(const char *folder, GError **error);
/* Whether the folder has each artifact of the outcome, with the right hash. */
gboolean artifacts_are_intact(const char *folder, const Outcome *outcome);
