#include "matrix/gpu/launched_code.h"

#include "matrix/model/architecture.h"
#include "matrix/model/each.h"

/* With several cards, this is the weakest evidence among them. */
static Evidence evidence_for(const GpuRequirements *requirements, const GPtrArray *cards, const char *sm,
                             gboolean built_kernels)
{
    Evidence weakest = EVIDENCE_RAN;
    EACH (const Card, card, cards) {
        /* Kernels that come from elsewhere, such as NVRTC, are for the card's own architecture. */
        gboolean is_cards_own = !built_kernels && g_ascii_strtoll(sm, NULL, 10) == card->sm;
        weakest = MIN(weakest, is_cards_own ? EVIDENCE_RAN : gpu_compat_evidence(requirements, card, sm));
    }
    return weakest;
}

void launched_code_describe(CardObservations *observed, const GpuRequirements *requirements,
                            const GPtrArray *cards, const KernelList *kernels)
{
    gboolean knows_all = kernels ? !kernels->incomplete : requirements->fatbins->len == 0;
    observed->built_kernels = !knows_all || (kernels && kernels->kernels->len > 0);
    if (!knows_all) {
        observed->launches.of_unknown_kernels += observed->launches.of_other_kernels;
        observed->launches.of_other_kernels = 0;
    }
    g_autoptr(GStrvBuilder) native = g_strv_builder_new(), jit = g_strv_builder_new();
    for (GStrv sm = requirements->architectures; *sm; sm++) {
        Evidence evidence = evidence_for(requirements, cards, *sm, observed->built_kernels);
        if (evidence != EVIDENCE_NONE)
            g_strv_builder_add(evidence == EVIDENCE_RAN ? native : jit, *sm);
    }
    g_strfreev(observed->native);
    g_strfreev(observed->jit);
    observed->native = g_strv_builder_end(native);
    observed->jit = g_strv_builder_end(jit);
}

/* The rows of one symbol that the card would load: all with the highest rank. If it can load none, all. */
static gboolean is_loaded(const Kernel *kernel, const GPtrArray *rows, const Card *card)
{
    EACH (const Kernel, other, rows)
        if (gpu_compat_prefers(card, other->sm, kernel->sm))
            return FALSE;
    return TRUE;
}

static gboolean is_loaded_by_all(const Kernel *kernel, const GPtrArray *rows, const GPtrArray *cards)
{
    EACH (const Card, card, cards)
        if (!is_loaded(kernel, rows, card))
            return FALSE;
    return TRUE;
}

static void count_symbol(const GPtrArray *rows, const GPtrArray *cards, gint64 launches, gboolean saw_all)
{
    g_autoptr(GPtrArray) loaded = g_ptr_array_new();
    EACH (Kernel, kernel, rows) {
        kernel->launches = LAUNCHES_UNKNOWN;
        if (is_loaded_by_all(kernel, rows, cards))
            g_ptr_array_add(loaded, kernel);
    }
    /* Kernels of several sources can have one symbol, and a launch names only the symbol. */
    if (launches > 0 ? loaded->len > 1 : !saw_all)
        return;
    EACH (Kernel, kernel, loaded)
        kernel->launches = launches;
}

void launched_code_count(KernelList *kernels, const GPtrArray *cards, const LaunchCounts *launches,
                         GHashTable *by_symbol)
{
    g_autoptr(GHashTable) rows_of =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    EACH (Kernel, kernel, kernels->kernels) {
        if (!g_hash_table_contains(rows_of, kernel->symbol))
            g_hash_table_insert(rows_of, kernel->symbol, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(rows_of, kernel->symbol), kernel);
    }
    gboolean saw_all = !launch_counts_may_lack_some(launches) && launches->of_unknown_kernels == 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows_of);
    for (gpointer symbol, rows; g_hash_table_iter_next(&each, &symbol, &rows);) {
        const gint64 *count = g_hash_table_lookup(by_symbol, symbol);
        count_symbol(rows, cards, count ? *count : 0, saw_all);
    }
}

/* Maps each symbol of the list to whether it is built for one of the architectures. */
static void note_symbols(GHashTable *is_labelled, const KernelList *kernels, GStrv architectures)
{
    EACH (const Kernel, kernel, kernels->kernels)
        g_hash_table_insert(is_labelled, kernel->symbol, GINT_TO_POINTER(FALSE));
    EACH (const Kernel, kernel, kernels->kernels)
        for (GStrv sm = architectures; *sm; sm++)
            if (architecture_is_for(kernel->sm, *sm))
                g_hash_table_insert(is_labelled, kernel->symbol, GINT_TO_POINTER(TRUE));
}

void launched_code_find_other_architectures(LaunchCounts *launches, GHashTable *by_symbol,
                                            GStrv architectures, const KernelList *kernels,
                                            const KernelList *of_step)
{
    g_autoptr(GHashTable) is_labelled = g_hash_table_new(g_str_hash, g_str_equal);
    note_symbols(is_labelled, kernels, architectures);
    note_symbols(is_labelled, of_step, architectures);
    launches->of_built_kernels = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_symbol);
    for (gpointer symbol, count; g_hash_table_iter_next(&each, &symbol, &count);)
        *(g_hash_table_lookup(is_labelled, symbol) ? &launches->of_built_kernels
                                                   : &launches->of_other_architectures) += *(gint64 *)count;
}
