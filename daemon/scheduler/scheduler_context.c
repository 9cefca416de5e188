#include "daemon/scheduler/scheduler_context.h"

#include "daemon/scheduler/disk_space.h"

void scheduler_context_wake(const SchedulerContext *shared)
{
    g_source_set_ready_time(shared->wakeup, 0);
}

gboolean scheduler_context_has_disk(const SchedulerContext *shared, GError **error)
{
    return shared->settings.interactive || disk_space_check(shared->settings.config, error);
}
