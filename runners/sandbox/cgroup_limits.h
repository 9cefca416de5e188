/* Limits the memory and the number of processes of a whole process tree with cgroups, where the machine
 * allows that. */
#pragma once

#include "runners/sandbox/cgroup.h"

typedef enum {
    MEMORY_LIMIT_NONE, /* the caller must watch memory itself */
    MEMORY_LIMIT_V1,
    MEMORY_LIMIT_V2,
} MemoryLimitKind;

typedef struct {
    Cgroup *cgroup;
    MemoryLimitKind memory;
    gint64 bytes;
} CgroupLimits;

/* `processes` counts threads too, and 0 sets no limit. */
CgroupLimits cgroup_limits_set(gint64 bytes, int processes);
/* The limited processes must have ended. */
void cgroup_limits_clear(CgroupLimits *limits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CgroupLimits, cgroup_limits_clear)

/* Whether the kernel has killed a process for memory. */
gboolean cgroup_limits_killed_process(const CgroupLimits *limits);
/* Whether the memory limit was reached. If a process was killed and it was not, the whole machine ran out of
 * memory. */
gboolean cgroup_limits_memory_was_reached(const CgroupLimits *limits);
/* Whether the kernel has refused to start a process or a thread. */
gboolean cgroup_limits_refused_process(const CgroupLimits *limits);

/* Describes how the memory limit is enforced here. Sets `exact` to whether the kernel enforces it. */
const char *cgroup_limits_describe(gboolean *exact);
