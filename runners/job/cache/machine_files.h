/* Finds out whether the machine's files that a step can read have changed. This looks at every file of the
 * system and of the cell's toolchains. So it is done only before a cell is reused, and once for each build.
 */
#pragma once

#include "runners/job/job.h"

/* Whether any of them was written, added or removed at or after `time`, which is as g_get_real_time's. */
gboolean machine_files_changed_since(const Job *job, gint64 time);
