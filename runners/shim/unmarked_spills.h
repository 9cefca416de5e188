/* Tells from a cubin whether only `ptxas -v` can say what its kernels spill. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From this release, ptxas marks in the cubin each instruction that spills. A cubin's e_version holds ten
 * times the release of its toolkit, or else 1 if the cubin is of a later format. */
#define FIRST_VERSION_THAT_MARKS_SPILLS 126

/* False if the cubin marks its spills, or if none of its functions has a stack frame. True in any doubt. */
bool unmarked_spills_are_possible(const void *cubin, size_t size);
