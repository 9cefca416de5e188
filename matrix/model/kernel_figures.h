/* What a kernel costs, for one architecture. */
#pragma once

#include "matrix/model/json_codec.h"

/* Null in JSON. It never stands for 0. */
#define FIGURE_UNKNOWN (-1)

typedef enum {
    FIGURE_REGISTERS, /* for each thread. The others are bytes */
    FIGURE_SPILLS,    /* stored by the kernel's own code, and not by the functions that it calls */
    FIGURE_STACK,     /* with the functions that it calls, unless they are recursive */
    FIGURE_SHARED,    /* static, without the part that the system reserves in each block */
    FIGURE_CODE_SIZE,
    FIGURE_COUNT,
} Figure;

/* As in JSON and in a recipe's budgets. Ends in NULL. */
extern const char *const FIGURE_NAMES[];

typedef struct {
    gint64 values[FIGURE_COUNT];
    gint64 block_size; /* the threads that its launch bounds allow, or 0 */
    /* Of its machine code and constants, and those of the functions that it calls by name. 0 if unknown. */
    guint64 code_hash;
} KernelFigures;

#define KERNEL_FIGURES_UNKNOWN \
    ((KernelFigures){          \
        .values = {FIGURE_UNKNOWN, FIGURE_UNKNOWN, FIGURE_UNKNOWN, FIGURE_UNKNOWN, FIGURE_UNKNOWN}})

/* FALSE for a kernel that has only PTX, or only code for link-time optimisation. */
gboolean kernel_figures_have_machine_code(const KernelFigures *figures);
/* Takes in another compile of the same kernel, and keeps the worse of each figure. The order does not matter.
 * `is_new_code` is FALSE if one with the same `code_hash` has been taken in before. */
void kernel_figures_merge(KernelFigures *figures, const KernelFigures *other, gboolean is_new_code);

/* Adds a member for each figure to the object. */
void kernel_figures_add_to_json(const KernelFigures *figures, json_t *object);
KernelFigures kernel_figures_from_json(const json_t *object);
