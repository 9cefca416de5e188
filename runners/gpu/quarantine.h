/* Cards that failed under a job. Each has a file in the home, so that `run` and `serve` both keep off it,
 * after a reboot too. */
#pragma once

#include "matrix/gpu/inventory.h"

gboolean quarantine_add(const char *home, const Card *card, const char *reason, GError **error);
/* A card that is not in quarantine is HEDDLE_ERROR_NOT_FOUND. */
gboolean quarantine_release(const char *home, const char *uuid, GError **error);
/* Marks the rack's cards. One that has lost its UUID gets it back, if it is in quarantine under its index. */
void quarantine_look_up(const char *home, GpuInventory *gpu_inventory);
