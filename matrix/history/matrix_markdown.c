#include "matrix/history/matrix_markdown.h"

#include "matrix/model/each.h"
#include "matrix/model/markdown_text.h"
#include "matrix/model/text.h"

/* The column of the cells with `cuda: none`. It sorts after every architecture. */
#define NO_SM "no sm"

typedef struct {
    char *label;       /* the axes other than sm */
    GHashTable *cells; /* by sm */
    gboolean has_failure;
} Row;

static void row_free(Row *row)
{
    g_free(row->label);
    g_hash_table_unref(row->cells);
    g_free(row);
}

static char *label_without_sm(const Axes *axes)
{
    g_autoptr(Axes) others = axes_new();
    EACH (const char, name, axes->names)
        if (!g_str_equal(name, AXIS_SM))
            axes_set(others, name, axes_get(axes, name));
    return axes_label(others);
}

/* Returns the Rows, and adds the values of sm to `columns`. */
static GPtrArray *arrange(const GPtrArray *cells, GPtrArray *columns)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)row_free);
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Cell, cell, cells) {
        g_autofree char *label = label_without_sm(cell->axes);
        Row *row = g_hash_table_lookup(by_label, label);
        if (!row) {
            row = g_new(Row, 1);
            *row = (Row){g_steal_pointer(&label), g_hash_table_new(g_str_hash, g_str_equal), FALSE};
            g_hash_table_insert(by_label, row->label, row);
            g_ptr_array_add(rows, row);
        }
        char *sm = (char *)(axes_get(cell->axes, AXIS_SM) ?: NO_SM);
        g_hash_table_insert(row->cells, sm, cell);
        row->has_failure |= cell->outcome.state == CELL_FAILED || cell->outcome.state == CELL_ERROR;
        if (!g_ptr_array_find_with_equal_func(columns, sm, g_str_equal, NULL))
            g_ptr_array_add(columns, sm);
    }
    g_ptr_array_sort(columns, axis_value_sort);
    return rows;
}

static void append_heading(GString *out, const GPtrArray *columns)
{
    g_string_append(out, "| Cells |");
    EACH (const char, sm, columns) {
        g_autofree char *heading = g_strconcat(g_str_equal(sm, NO_SM) ? "" : "sm_", sm, NULL);
        g_string_append_c(out, ' ');
        markdown_append_code(out, heading);
        g_string_append(out, " |");
    }
    g_string_append(out, "\n|");
    for (guint i = 0; i <= columns->len; i++)
        g_string_append(out, "---|");
    g_string_append_c(out, '\n');
}

/* A cell that passed shows how far its device code got. */
static void append_cell(GString *out, const Cell *cell)
{
    const Outcome *outcome = &cell->outcome;
    gboolean is_bad = outcome->state == CELL_FAILED || outcome->state == CELL_ERROR;
    if (outcome->state == CELL_PASSED)
        g_string_append_printf(
            out, "✅ %s", outcome->evidence == EVIDENCE_NONE ? "passed" : EVIDENCE_NAMES[outcome->evidence]);
    else
        g_string_append_printf(out, "%s%s%s",
                               outcome->state == CELL_FAILED ? "❌ "
                               : is_bad                      ? "⚠️ "
                                                             : "",
                               CELL_STATE_NAMES[outcome->state],
                               is_bad && cell->allow_failure ? " (allowed)" : "");
}

static void append_row(GString *out, const Row *row, const GPtrArray *columns)
{
    g_string_append(out, "| ");
    markdown_append_code(out, row->label);
    EACH (const char, sm, columns) {
        const Cell *cell = g_hash_table_lookup(row->cells, sm);
        g_string_append(out, " | ");
        if (cell)
            append_cell(out, cell);
    }
    g_string_append(out, " |\n");
}

static int compare_failures_first(gconstpointer a, gconstpointer b)
{
    return (*(Row *const *)b)->has_failure - (*(Row *const *)a)->has_failure;
}

void matrix_markdown_append(GString *out, const GPtrArray *cells, guint most_rows)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = arrange(cells, columns);
    guint shown = MIN(rows->len, most_rows);
    if (shown < rows->len)
        g_ptr_array_sort(rows, compare_failures_first);
    if (shown > 0)
        append_heading(out, columns);
    for (guint i = 0; i < shown; i++)
        append_row(out, rows->pdata[i], columns);
    if (shown < rows->len)
        g_string_append_printf(out, "\nAnd %u more row%s.\n", rows->len - shown,
                               text_plural(rows->len - shown));
}
