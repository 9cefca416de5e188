/* Decides when other programs' processes keep a cell off a card, and when they are to blame for a test
 * that ran out of memory.
 *
 * A desktop keeps processes on its card for as long as it runs. A process that is small, idle and not new
 * is called resident, and a cell runs beside it. Any other process counts as a job, and the cell waits for
 * it. */
#pragma once

#include "matrix/gpu/inventory.h"

/* The largest process that a cell must wait for, or NULL if there is none. */
const GpuProcess *sharing_find_blocker(const Card *card);
/* "python3 (pid 4242)". The caller frees it. */
char *sharing_name_process(const GpuProcess *process);

/* Whether other programs may be why tests ran out of memory, given the card before and after the tests and
 * the bytes that the recipe asks for, if any. */
gboolean sharing_explains_out_of_memory(const Card *before, const Card *after, gint64 asked);
