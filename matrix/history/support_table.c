#include "matrix/history/support_table.h"

#include "matrix/model/device_compiler.h"
#include "matrix/model/each.h"

const char *const SUPPORT_NAMES[] = {"unknown",      "unsupported", "no-device-code", "partial",
                                     "link-checked", "compiled",    "ran-jit",        "ran",
                                     "failed",       NULL};

/* The axes before sm make up a row of the table. */
static const char *const AXES[] = {AXIS_CUDA, AXIS_COMPILER, AXIS_CPU, AXIS_DEVICE, AXIS_SM};
#define ALL_AXES G_N_ELEMENTS(AXES)
#define ROW_AXES (ALL_AXES - 1)
/* The device shares the compiler's column. */
#define ROW_COLUMNS (ROW_AXES - 1)

static void entry_free(SupportEntry *entry)
{
    axes_free(entry->axes);
    g_free(entry);
}

static SupportStatus status_of(CellState state, Evidence evidence)
{
    if (state == CELL_PASSED)
        return SUPPORT_NO_DEVICE_CODE + evidence;
    return state == CELL_FAILED        ? SUPPORT_FAILED
           : state == CELL_UNSUPPORTED ? SUPPORT_UNSUPPORTED
                                       : SUPPORT_UNKNOWN;
}
G_STATIC_ASSERT(SUPPORT_NO_DEVICE_CODE + EVIDENCE_RAN == SUPPORT_RAN);

/* If a fat cell failed, an architecture that builds singly counts as passed only if another architecture
 * failed singly. */
static SupportStatus status_for(const Outcome *outcome, const char *sm)
{
    const ArchOutcome *own = NULL;
    gboolean some_arch_failed = FALSE;
    EACH (const ArchOutcome, arch, outcome->architectures) {
        own = g_str_equal(arch->sm, sm) ? arch : own;
        some_arch_failed |= arch->state == CELL_FAILED;
    }
    if (own && (outcome->state == CELL_PASSED || (outcome->state == CELL_FAILED && some_arch_failed)))
        return status_of(own->state, own->evidence);
    return status_of(outcome->state, outcome->evidence);
}

static int compare_on(const SupportEntry *a, const SupportEntry *b, gsize axis_count)
{
    int order = 0;
    for (gsize i = 0; order == 0 && i < axis_count; i++)
        order = axis_value_compare(axes_get(a->axes, AXES[i]) ?: "", axes_get(b->axes, AXES[i]) ?: "");
    return order;
}

static int compare_entries(gconstpointer left, gconstpointer right)
{
    const SupportEntry *a = *(SupportEntry *const *)left, *b = *(SupportEntry *const *)right;
    int order = compare_on(a, b, ALL_AXES);
    return order ? order : (int)b->status - (int)a->status;
}

static void add_entries(GPtrArray *entries, const Cell *cell)
{
    g_auto(GStrv) architectures = axes_architectures(cell->axes);
    for (GStrv sm = architectures; *sm; sm++) {
        SupportEntry *entry = g_new(SupportEntry, 1);
        *entry = (SupportEntry){axes_new(), status_for(&cell->outcome, *sm), cell};
        /* One unsupported architecture makes a fat cell unsupported, so the state says nothing about each
         * architecture. */
        if (entry->status == SUPPORT_UNSUPPORTED && architectures[1])
            entry->status = SUPPORT_UNKNOWN;
        for (gsize i = 0; i < ROW_COLUMNS; i++)
            axes_set(entry->axes, AXES[i], axes_get(cell->axes, AXES[i]) ?: "");
        if (g_strcmp0(axes_get(cell->axes, AXIS_DEVICE), DEVICE_CLANG) == 0)
            axes_set(entry->axes, AXIS_DEVICE, DEVICE_CLANG);
        axes_set(entry->axes, AXIS_SM, *sm);
        g_ptr_array_add(entries, entry);
    }
}

GPtrArray *support_table_entries(const GPtrArray *cells)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    EACH (const Cell, cell, cells)
        add_entries(all, cell);
    g_ptr_array_sort(all, compare_entries);

    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    EACH (SupportEntry, entry, all) {
        if (entries->len && compare_on(entries->pdata[entries->len - 1], entry, ALL_AXES) == 0)
            entry_free(entry);
        else
            g_ptr_array_add(entries, entry);
    }
    return entries;
}

static void append_heading(GString *text, const GPtrArray *columns)
{
    g_string_append(text, "| CUDA | Compiler | CPU |");
    EACH (const char, sm, columns)
        g_string_append_printf(text, " sm_%s |", sm);
    g_string_append(text, "\n|");
    for (guint i = 0; i < ROW_COLUMNS + columns->len; i++)
        g_string_append(text, "---|");
    g_string_append_c(text, '\n');
}

char *support_table_to_markdown(const GPtrArray *entries, GHashTable *current)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    EACH (const SupportEntry, entry, entries)
        if (!g_ptr_array_find_with_equal_func(columns, axes_get(entry->axes, AXIS_SM), g_str_equal, NULL))
            g_ptr_array_add(columns, (char *)axes_get(entry->axes, AXIS_SM));
    g_ptr_array_sort(columns, axis_value_sort);

    GString *text = g_string_new(NULL);
    append_heading(text, columns);
    gboolean any_older = FALSE;
    for (guint at = 0; at < entries->len; g_string_append(text, " |\n")) {
        const SupportEntry *first = entries->pdata[at];
        g_string_append_printf(text, "| %s | %s%s | %s", axes_get(first->axes, AXIS_CUDA),
                               axes_get(first->axes, AXIS_COMPILER),
                               axes_get(first->axes, AXIS_DEVICE) ? " (also for device code)" : "",
                               axes_get(first->axes, AXIS_CPU));
        EACH (const char, sm, columns) {
            const SupportEntry *entry = entries->pdata[MIN(at, entries->len - 1)];
            if (compare_on(first, entry, ROW_AXES) || !g_str_equal(axes_get(entry->axes, AXIS_SM), sm)) {
                g_string_append(text, " | -");
                continue;
            }
            gboolean older = !g_hash_table_contains(current, &entry->cell->build);
            g_string_append_printf(text, " | %s%s", SUPPORT_NAMES[entry->status], older ? " †" : "");
            any_older |= older;
            at++;
        }
    }
    if (any_older)
        g_string_append(text, "\n† As of an earlier commit.\n");
    return g_string_free(text, FALSE);
}
