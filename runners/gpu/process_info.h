/* What /proc says of the processes that the driver lists on the cards. */
#pragma once

#include "matrix/gpu/inventory.h"

/* Fills in the name, age and CPU use of those that /proc shows. May take a fifth of a second. */
void process_info_fill(GpuInventory *gpu_inventory);
