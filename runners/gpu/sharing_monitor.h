/* Notices other programs on leased cards. In a container the driver may list no process from outside, so it
 * also watches each card's used memory and load. Calls NVML. */
#pragma once

#include "matrix/gpu/inventory.h"

typedef struct SharingMonitor SharingMonitor;

/* Borrows the Cards. Call these functions only while no process of a step runs. */
SharingMonitor *sharing_monitor_new(const GPtrArray *cards);
void sharing_monitor_free(SharingMonitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharingMonitor, sharing_monitor_free)

/* Returns a sentence, which the caller frees, if another program has come or gone since the last call, or is
 * at work. `with_load` also finds one that kept its memory, but may take a second. */
char *sharing_monitor_check(SharingMonitor *monitor, gboolean with_load);
