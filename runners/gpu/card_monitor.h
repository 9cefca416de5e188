/* Monitors one leased card for use and for hardware faults. Calls NVML. */
#pragma once

#include "matrix/gpu/inventory.h"

typedef struct CardMonitor CardMonitor;

/* Borrows the card, which must come from a query made before the tests. */
CardMonitor *card_monitor_new(const Card *card);
void card_monitor_free(CardMonitor *monitor);

/* Forgets every use of the card so far. */
void card_monitor_reset_use(CardMonitor *monitor);
/* FALSE only if it is certain that no program has opened the card. Call it before the next query of the
 * cards, because a query opens the card. */
gboolean card_monitor_saw_use(const CardMonitor *monitor);
/* Describes a hardware fault that occurred since the monitor was made, or returns NULL. Appends each distinct
 * Xid that the driver reported to `xids`, an array of int. The caller frees the text. */
char *card_monitor_find_fault(CardMonitor *monitor, const GpuInventory *after, GArray *xids);
