/* The kernel's caps on the memory and the size of a whole process tree, where the machine lets us set them.
 */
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

/* `processes` counts threads too, and 0 sets no cap. */
CgroupLimits cgroup_limits_set(gint64 bytes, int processes);
/* Their processes must have ended. */
void cgroup_limits_clear(CgroupLimits *limits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CgroupLimits, cgroup_limits_clear)

/* Whether the kernel has killed a process for memory. */
gboolean cgroup_limits_killed_process(const CgroupLimits *limits);
/* If it has without this, it was the machine that ran out. */
gboolean cgroup_limits_memory_was_reached(const CgroupLimits *limits);
/* Whether it has refused to start a process or a thread. */
gboolean cgroup_limits_refused_process(const CgroupLimits *limits);

/* How the memory limit is enforced here, in words; `exact` says whether by the kernel. */
const char *cgroup_limits_describe(gboolean *exact);
