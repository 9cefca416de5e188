#include "daemon/cli/print_grid.h"

#include "daemon/cli/table.h"
#include "matrix/model/each.h"
#include "matrix/verdict/build.h"

#include <stdio.h>

/* The heading of the column for cells with `cuda: none`. It sorts after every architecture. */
#define NO_SM "no sm"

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

/* The key of the cell in the same row with this sm. A cell with no sm has the key of its row. */
static char *key_with(const Axes *axes, const char *sm)
{
    g_autoptr(Axes) moved = axes_copy(axes);
    axes_set(moved, AXIS_SM, sm ? sm : NO_SM);
    return axes_key(moved);
}

static void add_headings(Table *table, const GPtrArray *names, const GPtrArray *columns)
{
    table_start_row(table);
    EACH (const char, name, names)
        table_add(table, name, COLOUR_STRONG);
    EACH (const char, sm, columns) {
        g_autofree char *heading = g_strconcat(g_str_equal(sm, NO_SM) ? "" : "sm_", sm, NULL);
        table_add(table, heading, COLOUR_STRONG);
    }
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

void print_grid(const GPtrArray *cells)
{
    if (cells->len == 0)
        return;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    EACH (Cell, cell, cells) {
        const char *sm = axes_get(cell->axes, AXIS_SM);
        g_hash_table_insert(by_key, key_with(cell->axes, sm), cell);
        add_name(columns, sm ? sm : NO_SM);
        EACH (const char, name, cell->axes->names)
            if (!g_str_equal(name, AXIS_SM))
                add_name(names, name);
    }
    g_ptr_array_sort(columns, axis_value_sort);

    g_autoptr(Table) table = table_new();
    add_headings(table, names, columns);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Cell, first, cells) {
        if (!g_hash_table_add(rows, key_with(first->axes, NULL)))
            continue;
        table_start_row(table);
        EACH (const char, name, names) {
            const char *value = axes_get(first->axes, name);
            table_add(table, value ? value : "-", value ? NULL : COLOUR_FAINT);
        }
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
