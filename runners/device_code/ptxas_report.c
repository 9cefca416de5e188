#include "runners/device_code/ptxas_report.h"

#include "matrix/model/each.h"

/* The groups are the symbol, the architecture and the bytes. Warnings may come between the first two lines.
 */
#define ENTRY                                                                           \
    "Compiling entry function '([^'\\n]++)' for 'sm_(\\d{1,4})\\w?'\\n(?:.*+\\n){0,8}?" \
    ".*Function properties for \\1\\n[^,\\n]* bytes stack frame, (\\d{1,9}) bytes spill stores"

static char *make_key(const char *symbol, const char *sm)
{
    return g_strdup_printf("%u %s", (unsigned)g_ascii_strtoull(sm, NULL, 10), symbol);
}

/* Maps each key to its bytes. */
static GHashTable *read_spills(const char *report, gsize size)
{
    GHashTable *spills = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) entry = g_regex_new(ENTRY, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    for (g_regex_match_full(entry, report, (gssize)MIN(size, G_MAXINT), 0, 0, &found, NULL);
         g_match_info_matches(found); g_match_info_next(found, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(found);
        char *key = make_key(groups[1], groups[2]);
        guint bytes = g_ascii_strtoull(groups[3], NULL, 10),
              before = GPOINTER_TO_UINT(g_hash_table_lookup(spills, key));
        g_hash_table_insert(spills, key, GUINT_TO_POINTER(MAX(bytes, before)));
    }
    return spills;
}

void ptxas_report_fill_spills(const char *report, gsize size, DeviceCode *code)
{
    if (size == 0)
        return;
    g_autoptr(GHashTable) spills = read_spills(report, size);
    EACH (const DeviceImage, image, code->images) {
        EACH (ImageKernel, kernel, image->kernels) {
            gint64 *value = &kernel->figures.values[FIGURE_SPILLS];
            if (*value != FIGURE_UNKNOWN || !kernel_figures_have_machine_code(&kernel->figures))
                continue;
            g_autofree char *key = make_key(kernel->symbol, image->sm);
            gpointer bytes;
            if (g_hash_table_lookup_extended(spills, key, NULL, &bytes))
                *value = GPOINTER_TO_UINT(bytes);
        }
    }
}
