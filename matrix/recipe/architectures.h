/* Lists the GPU architectures that NVIDIA has released. The list is used only to catch typos and to give
 * advice. Whether a toolkit can target an architecture is always asked of the toolkit. */
#pragma once

#include <glib.h>

typedef struct {
    const char *sm;
    const char *first_cuda; /* NULL if it is older than any toolkit that Heddle supports */
    const char *last_cuda;  /* NULL while new toolkits still target it */
} Architecture;

/* Oldest first, and ends with a row whose sm is NULL. */
extern const Architecture ARCHITECTURES[];

/* NULL if there is none. */
const Architecture *architecture_find(const char *sm);
/* Whether it is in the table, or could have been released since. */
gboolean architecture_is_plausible(const char *sm);
