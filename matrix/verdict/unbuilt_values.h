/* Finds the parts of a matrix of which a build says nothing. */
#pragma once

#include <glib.h>

/* Names each axis value of which no Cell passed or failed: "nothing could be built for cuda 12.0 or sm 60".
 * Returns NULL if there is none, or if that holds for every cell. The caller frees it. */
char *unbuilt_values_describe(const GPtrArray *cells);
