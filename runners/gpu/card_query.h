/* Queries the machine's cards in a child process, so that the caller survives a driver that hangs or
 * crashes. */
#pragma once

#include "matrix/gpu/inventory.h"

#define ROLE_GPU "_gpu"
#define CARD_QUERY_SECONDS 30

/* Runs ROLE_GPU and returns its answer, which gpu_inventory_from_json reads. On failure the answer is an
 * inventory that holds the problem. Blocks. */
json_t *card_query_run(void);
/* The answer to use when the child process gave none. */
json_t *card_query_failure(const GError *error);

/* The inventory in such an answer, with the current leases and quarantine, restricted to `allowed` (see
 * Config.allowed_gpus). */
GpuInventory *card_query_read(const json_t *answer, const char *home, char *const *allowed);

/* The architecture of the first card, as in "86", or NULL. Blocks. The caller frees it. */
char *card_query_first_sm(void);
