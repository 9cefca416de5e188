/* Records the cards that failed during a job. Each such card has a file in Heddle's home, so that both `run`
 * and `serve` avoid the card, even after a reboot. */
#pragma once

#include "matrix/gpu/inventory.h"

gboolean quarantine_add(const char *home, const Card *card, const char *reason, GError **error);
/* A card that is not in quarantine is HEDDLE_ERROR_NOT_FOUND. */
gboolean quarantine_release(const char *home, const char *uuid, GError **error);
/* Marks the inventory's cards that are in quarantine. A card that no longer reports its UUID is matched by
 * its index, and gets its UUID from the record. */
void quarantine_look_up(const char *home, GpuInventory *gpu_inventory);
