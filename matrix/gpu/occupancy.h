/* How many warps of a kernel fit on one multiprocessor. */
#pragma once

#include <glib.h>

/* What one block of a kernel needs. A negative number is unknown. */
typedef struct {
    gint64 threads;
    gint64 registers; /* of each thread */
    gint64 shared;    /* bytes */
} BlockResources;

/* Both are 0 if the occupancy is not known. */
typedef struct {
    int warps;
    int max_warps;
} Occupancy;

/* `sm` is named as on the sm axis. The multiprocessor is taken to give as much memory as it can to shared
 * memory. */
Occupancy occupancy_of(const char *sm, BlockResources block);
