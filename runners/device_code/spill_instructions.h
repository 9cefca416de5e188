/* From CUDA 12.6, a cubin marks each instruction that spills a register or loads it again. The sizes of the
 * stores among them add up to the "spill stores" of `ptxas -v`. */
#pragma once

#include "runners/device_code/scan.h"

/* The bytes that the marked instructions in the first `own_size` bytes of the code store. FIGURE_UNKNOWN if
 * a mark or an instruction is of an unknown kind. */
gint64 spill_instructions_count_stored(Span annotations, Span code, guint64 own_size, unsigned sm);
