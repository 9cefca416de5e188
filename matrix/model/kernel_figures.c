#include "matrix/model/kernel_figures.h"

const char *const FIGURE_NAMES[] = {
    [FIGURE_REGISTERS] = "registers", [FIGURE_SPILLS] = "spills",       [FIGURE_STACK] = "stack",
    [FIGURE_SHARED] = "shared",       [FIGURE_CODE_SIZE] = "code_size", [FIGURE_COUNT] = NULL,
};

gboolean kernel_figures_have_machine_code(const KernelFigures *figures)
{
    return figures->values[FIGURE_CODE_SIZE] != FIGURE_UNKNOWN;
}

void kernel_figures_merge(KernelFigures *figures, const KernelFigures *other, gboolean is_new_code)
{
    if (!kernel_figures_have_machine_code(other))
        return;
    if (!kernel_figures_have_machine_code(figures)) {
        *figures = *other;
        return;
    }
    for (Figure i = 0; i < FIGURE_COUNT; i++) {
        gint64 a = figures->values[i], b = other->values[i];
        figures->values[i] = a == FIGURE_UNKNOWN || b == FIGURE_UNKNOWN ? FIGURE_UNKNOWN : MAX(a, b);
    }
    figures->block_size = MAX(figures->block_size, other->block_size);
    if (is_new_code)
        figures->code_hash =
            figures->code_hash && other->code_hash ? figures->code_hash + other->code_hash : 0;
}

void kernel_figures_add_to_json(const KernelFigures *figures, json_t *object)
{
    for (Figure i = 0; i < FIGURE_COUNT; i++)
        json_object_set_new(object, FIGURE_NAMES[i],
                            figures->values[i] == FIGURE_UNKNOWN ? json_null()
                                                                 : json_integer(figures->values[i]));
    json_object_set_new(object, "block_size",
                        figures->block_size ? json_integer(figures->block_size) : json_null());
    json_object_set_new(object, "code_hash",
                        figures->code_hash ? json_sprintf("%016" G_GINT64_MODIFIER "x", figures->code_hash)
                                           : json_null());
}

KernelFigures kernel_figures_from_json(const json_t *object)
{
    const char *hash = peek_text(object, "code_hash");
    KernelFigures figures = {.block_size = decode_integer(object, "block_size"),
                             .code_hash = hash ? g_ascii_strtoull(hash, NULL, 16) : 0};
    for (Figure i = 0; i < FIGURE_COUNT; i++) {
        const json_t *value = json_object_get(object, FIGURE_NAMES[i]);
        figures.values[i] = json_is_integer(value) ? json_integer_value(value) : FIGURE_UNKNOWN;
    }
    return figures;
}
