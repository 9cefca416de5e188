/* The machine's cards, for a process that must outlive a sick driver: a child does the asking. */
#pragma once

#include "matrix/gpu/inventory.h"

#define ROLE_GPU "_gpu"
#define CARD_QUERY_SECONDS 30

/* What that role answers, as gpu_inventory_from_json reads it, or on failure a rack with the problem. Blocks.
 */
json_t *card_query_run(void);
/* The answer that stands in for that of a child that gave none. */
json_t *card_query_failure(const GError *error);

/* The rack of that answer, with the leases and the quarantine as they are now, and with `allowed` (as in
 * Config.allowed_gpus) applied. */
GpuInventory *card_query_read(const json_t *answer, const char *home, char *const *allowed);

/* The architecture of the first card, as in "86", or NULL. Blocks. The caller frees it. */
char *card_query_first_sm(void);
