/* Watches over one leased card: whether it is used, and whether it breaks. Calls NVML. */
#pragma once

#include "runners/job/job_log.h"

#include "matrix/gpu/inventory.h"

typedef struct CardMonitor CardMonitor;

/* Borrows the card, as a survey found it before the tests. */
CardMonitor *card_monitor_new(const Card *card);
void card_monitor_free(CardMonitor *monitor);

/* Makes what has opened the card so far count for nothing. */
void card_monitor_reset_use(CardMonitor *monitor);
/* FALSE only if it is certain that no program has opened the card. Ask before the next survey, which does. */
gboolean card_monitor_saw_use(const CardMonitor *monitor);
/* The hardware fault that has struck since, or NULL. Notes each Xid in the log. The caller frees it. */
char *card_monitor_find_fault(CardMonitor *monitor, const GpuInventory *after, JobLog *log);
