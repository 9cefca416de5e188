/* Monitors one leased card for hardware faults. Calls NVML. */
#pragma once

#include "matrix/gpu/inventory.h"

typedef struct CardMonitor CardMonitor;

/* Borrows the card, which must come from a query made before the tests. */
CardMonitor *card_monitor_new(const Card *card);
void card_monitor_free(CardMonitor *monitor);

/* Describes a hardware fault that occurred since the monitor was made, or returns NULL. Appends each distinct
 * Xid that the driver reported to `xids`, an array of int. The caller frees the text. */
char *card_monitor_find_fault(CardMonitor *monitor, const GpuInventory *after, GArray *xids);
