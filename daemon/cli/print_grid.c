#include "daemon/cli/print_grid.h"

#include "daemon/cli/table.h"
#include "matrix/model/each.h"
#include "matrix/verdict/build.h"

#include <stdio.h>

const char *print_grid_colour(CellState state)
{
    static const char *const COLOURS[CELL_STATE_COUNT] = {
        [CELL_PASSED] = COLOUR_GOOD,       [CELL_FAILED] = COLOUR_BAD,      [CELL_ERROR] = COLOUR_WARNING,
        [CELL_UNSUPPORTED] = COLOUR_FAINT, [CELL_CANCELLED] = COLOUR_FAINT,
    };
    return COLOURS[state];
}

static void append_evidence(GString *text, const Outcome *outcome)
{
    g_string_append_printf(text, " (%s", EVIDENCE_NAMES[outcome->evidence]);
    EACH (const ArchOutcome, arch, outcome->architectures)
        if (arch->evidence >= EVIDENCE_RAN_JIT && arch->evidence == outcome->evidence)
            g_string_append_printf(text, " sm_%s", arch->sm);
    g_string_append_c(text, ')');
}

static void add_cell(Table *table, const Cell *cell)
{
    const Outcome *outcome = &cell->outcome;
    g_autoptr(GString) text = g_string_new(
        outcome->state == CELL_FAILED && !cell->allow_failure ? "FAILED" : CELL_STATE_NAMES[outcome->state]);
    if (outcome->state == CELL_PASSED && outcome->evidence != EVIDENCE_NONE)
        append_evidence(text, outcome);
    if (cell->allow_failure && (outcome->state == CELL_FAILED || outcome->state == CELL_ERROR))
        g_string_append(text, " (allowed)");
    table_add(table, text->str, print_grid_colour(outcome->state));
}

static void add_other_axes(Table *table, const GPtrArray *names, const GPtrArray *texts, const char *colour)
{
    table_start_row(table);
    for (guint i = 0; i < names->len; i++)
        if (!g_str_equal(names->pdata[i], AXIS_SM))
            table_add(table, texts->pdata[i], colour);
}

static char *key_with(const Axes *axes, const char *sm)
{
    g_autoptr(Axes) moved = axes_copy(axes);
    axes_set(moved, AXIS_SM, sm);
    return axes_key(moved);
}

void print_grid(const GPtrArray *cells)
{
    if (cells->len == 0)
        return;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Selector) seen = selector_new();
    EACH (Cell, cell, cells) {
        g_hash_table_insert(by_key, axes_key(cell->axes), cell);
        selector_add(seen, AXIS_SM, axes_get(cell->axes, AXIS_SM));
    }
    GPtrArray *columns = selector_find(seen, AXIS_SM)->values;
    g_ptr_array_sort(columns, axis_value_sort);

    g_autoptr(Table) table = table_new();
    const GPtrArray *names = ((const Cell *)cells->pdata[0])->axes->names;
    add_other_axes(table, names, names, COLOUR_STRONG);
    EACH (const char, sm, columns) {
        g_autofree char *heading = g_strconcat("sm_", sm, NULL);
        table_add(table, heading, COLOUR_STRONG);
    }
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Cell, first, cells) {
        if (!g_hash_table_add(rows, key_with(first->axes, "")))
            continue;
        add_other_axes(table, first->axes->names, first->axes->values, NULL);
        EACH (const char, sm, columns) {
            g_autofree char *key = key_with(first->axes, sm);
            const Cell *cell = g_hash_table_lookup(by_key, key);
            if (cell)
                add_cell(table, cell);
            else
                table_add(table, "-", COLOUR_FAINT);
        }
    }
    table_print(table);
    putchar('\n');
}
