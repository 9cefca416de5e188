#include "runners/sandbox/cgroup_limits.h"

CgroupLimits cgroup_limits_set(gint64 bytes, int processes)
{
    CgroupLimits limits = {cgroup_new(), MEMORY_LIMIT_NONE, bytes};
    /* The swap controls are absent if the kernel does not account for swap. In v1 the swap limit includes
     * memory. */
    if (cgroup_set(limits.cgroup, "memory.max", bytes)) {
        limits.memory = MEMORY_LIMIT_V2;
        cgroup_set(limits.cgroup, "memory.swap.max", 0);
    } else if (cgroup_set(limits.cgroup, "memory.limit_in_bytes", bytes)) {
        limits.memory = MEMORY_LIMIT_V1;
        cgroup_set(limits.cgroup, "memory.memsw.limit_in_bytes", bytes);
    }
    if (processes > 0)
        cgroup_set(limits.cgroup, "pids.max", processes);
    return limits;
}

void cgroup_limits_clear(CgroupLimits *limits)
{
    g_clear_pointer(&limits->cgroup, cgroup_free);
}

gboolean cgroup_limits_killed_process(const CgroupLimits *limits)
{
    const char *events = limits->memory == MEMORY_LIMIT_V2 ? "memory.events" : "memory.oom_control";
    return cgroup_read(limits->cgroup, events, "^oom_kill (\\d+)$") > 0;
}

gboolean cgroup_limits_memory_was_reached(const CgroupLimits *limits)
{
    if (limits->memory == MEMORY_LIMIT_V2)
        return cgroup_read(limits->cgroup, "memory.events", "^oom (\\d+)$") > 0;
    /* v1 does not count the kills that this limit caused, and it charges memory in batches. So usage near the
     * limit counts as reaching it. */
    return cgroup_read(limits->cgroup, "memory.max_usage_in_bytes", "(\\d+)") >= limits->bytes / 20 * 19;
}

gboolean cgroup_limits_refused_process(const CgroupLimits *limits)
{
    return cgroup_read(limits->cgroup, "pids.events", "^max (\\d+)$") > 0;
}

const char *cgroup_limits_describe(gboolean *exact)
{
    static const char *const WORDS[] = {
        [MEMORY_LIMIT_NONE] = "measured ten times a second, as no cgroup can be made",
        [MEMORY_LIMIT_V1] = "cgroup v1",
        [MEMORY_LIMIT_V2] = "cgroup v2",
    };
    cgroup_prepare();
    g_auto(CgroupLimits) limits = cgroup_limits_set(G_MAXINT32, 0);
    *exact = limits.memory != MEMORY_LIMIT_NONE;
    return WORDS[limits.memory];
}
