/* Makes control groups below this process's own group, with the memory and pids controllers of cgroup v1 or
 * v2. */
#pragma once

#include <glib.h>

/* Holds one group in each hierarchy where we may make one. It may hold no group at all. */
typedef struct Cgroup Cgroup;

/* Call it once, before starting any child. With v2, a group that holds processes cannot limit its child
 * groups. So if this process is alone in a delegated group, it moves into a leaf group. */
void cgroup_prepare(void);
/* Removes the groups whose creator has died, and kills the processes in them. */
void cgroup_sweep(void);

Cgroup *cgroup_new(void);
/* The group's processes must have ended. */
void cgroup_free(Cgroup *cgroup);

/* Moves the calling process, which must have one thread, into the group. Safe between fork and exec. */
gboolean cgroup_enter(const Cgroup *cgroup);
/* Writes to a control file such as "pids.max". FALSE if no hierarchy has it. */
gboolean cgroup_set(const Cgroup *cgroup, const char *control, gint64 value);
/* Returns the number that the pattern's first capture group matches in the control file, or 0. */
gint64 cgroup_read(const Cgroup *cgroup, const char *control, const char *pattern);
