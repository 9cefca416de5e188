/* Compares the kernels and artifacts of two builds. */
#pragma once

#include "matrix/history/kernel_source.h"

typedef enum {
    MACHINE_CODE_UNKNOWN,
    MACHINE_CODE_SAME, /* every kernel of every cell of the head was compared, and has the same hash */
    MACHINE_CODE_CHANGED,
} MachineCodeState;

extern const char *const MACHINE_CODE_STATE_NAMES[];

typedef struct {
    GPtrArray *changes; /* Change, the most important first; the caller owns it */
    MachineCodeState machine_code;
    gboolean lacks_base_kernels; /* a cell has kernels, and the base did not get through its build there */
} FigureComparison;

/* `base` and `head` are lists of Cells. Each cell of the head is compared with the one that has its axes. */
FigureComparison figure_comparison_make(KernelSource source, const GPtrArray *base, const GPtrArray *head);
