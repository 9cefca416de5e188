/* Reads from /proc the details of the processes that use the cards. */
#pragma once

#include "matrix/gpu/inventory.h"

/* Fills in the name, age and CPU use of each process that /proc shows. May take a fifth of a second. */
void process_info_fill(GpuInventory *gpu_inventory);
