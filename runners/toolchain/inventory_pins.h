/* Collects the pins of an inventory's toolchains, for a lock file. */
#pragma once

#include "matrix/plan/inventory.h"

/* The pins of all that the inventory holds, by their keys in a lock. */
json_t *inventory_pins(const Inventory *inventory);
