/* Reads a recipe's `budgets`. */
#include "matrix/recipe/sections.h"

static gboolean read_registers(const YamlNode *node, gpointer target, GError **error)
{
    int count;
    if (!read_integer(node, 1, 255, &count, error))
        return FALSE;
    *(gint64 *)target = count;
    return TRUE;
}

/* Unlike other sizes, these are often small or 0, so they need no unit. */
static gboolean read_bytes(const YamlNode *node, gpointer target, GError **error)
{
    if (node->kind == NODE_TEXT && g_ascii_string_to_signed(node->text, 10, 0, G_MAXINT64, target, NULL))
        return TRUE;
    return read_size(node, target, NULL) ||
           node_fail(node, error, "expected a number of bytes, such as 0, 1200 or 48K");
}

static gboolean names_a_figure(const Budget *budget)
{
    for (Figure i = 0; i < FIGURE_COUNT; i++)
        if (budget->limits[i] != BUDGET_NO_LIMIT)
            return TRUE;
    return FALSE;
}

static gboolean read_budget(const YamlNode *node, Budget *budget, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("kernels", read_text, Budget, kernels),
        FIELD("registers", read_registers, Budget, limits[FIGURE_REGISTERS]),
        FIELD("spills", read_bytes, Budget, limits[FIGURE_SPILLS]),
        FIELD("stack", read_bytes, Budget, limits[FIGURE_STACK]),
        FIELD("shared", read_bytes, Budget, limits[FIGURE_SHARED]),
        FIELD("code_size", read_bytes, Budget, limits[FIGURE_CODE_SIZE]),
        FIELD("artifact", read_checkout_path, Budget, artifact),
        FIELD("size", read_size, Budget, size),
        {0},
    };
    if (!read_fields(node, FIELDS, budget, error))
        return FALSE;
    gboolean has_size = budget->size != BUDGET_NO_LIMIT;
    if (!budget->kernels == !budget->artifact)
        return node_fail(
            node, error,
            "a budget is for either kernels or an artifact, as in `{kernels: \"*\", spills: 0}` or "
            "`{artifact: dist/*.whl, size: 450M}`");
    if (budget->artifact && (!has_size || names_a_figure(budget)))
        return node_fail(node, error,
                         "a budget for an artifact has a size and no other limit, as in `size: 450M`");
    if (budget->kernels && (has_size || !names_a_figure(budget)))
        return node_fail(
            node, error,
            "a budget for kernels has one or more of registers, spills, stack, shared and code_size, "
            "and no size");
    return TRUE;
}

gboolean read_budgets(const YamlNode *node, gpointer target, GError **error)
{
    GPtrArray *budgets = *(GPtrArray **)target;
    if (node_count(node) > BUDGET_MAX_ENTRIES)
        return node_fail(node, error,
                         "more than %d budgets, which is the limit; let one pattern match several kernels",
                         BUDGET_MAX_ENTRIES);
    for (guint i = 0; i < node_count(node); i++) {
        Budget *budget = budget_new();
        g_ptr_array_add(budgets, budget);
        if (!read_budget(node_item(node, i), budget, error))
            return FALSE;
    }
    return TRUE;
}
