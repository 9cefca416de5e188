#include "runners/job/steps/launch_record.h"

#include "matrix/gpu/launched_code.h"
#include "matrix/model/each.h"

json_t *launch_record_to_json(const LaunchRecord *record)
{
    json_t *by_symbol = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, record->by_symbol);
    for (gpointer symbol, count; g_hash_table_iter_next(&each, &symbol, &count);) {
        g_autofree char *name = g_utf8_make_valid(symbol, -1);
        json_object_set_new(by_symbol, name, json_integer(*(gint64 *)count));
    }
    return json_pack("{so so so so}", "observed", card_observations_to_json(record->observed), "by_symbol",
                     by_symbol, "compiles", encode_list(record->compiles, (Encoder)compile_to_json),
                     "kernels", kernel_list_to_json(record->of_step));
}

void launch_record_apply(const LaunchRecord *record, const LeasedCards *leased)
{
    LaunchCounts *launches = &record->observed->launches;
    gpu_requirements_add_compiles(leased->requirements, record->compiles);
    if (leased->kernels) {
        kernel_list_merge(leased->kernels, record->of_step);
        launched_code_find_other_architectures(launches, record->by_symbol,
                                               leased->requirements->architectures, leased->kernels,
                                               record->of_step);
        launched_code_count(leased->kernels, leased->cards, launches, record->by_symbol);
    }
    launched_code_describe(record->observed, leased->requirements, leased->cards, leased->kernels);
}

static void add_launched(GHashTable *by_symbol, const json_t *counts, const KernelList *kernels)
{
    if (!kernels)
        return;
    EACH (const Kernel, kernel, kernels->kernels) {
        gint64 count = decode_integer(counts, kernel->symbol);
        if (count)
            g_hash_table_insert(by_symbol, kernel->symbol, g_memdup2(&count, sizeof count));
    }
}

CardObservations *launch_record_replay(const json_t *json, const LeasedCards *leased)
{
    g_autoptr(CardObservations) observed = card_observations_from_json(json_object_get(json, "observed"));
    g_autoptr(KernelList) of_step = kernel_list_from_json(json_object_get(json, "kernels"));
    g_autoptr(GPtrArray) compiles =
        decode_list(json, "compiles", (Decoder)compile_from_json, (GDestroyNotify)compile_free);
    const json_t *counts = json_object_get(json, "by_symbol");
    g_autoptr(GHashTable) by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    add_launched(by_symbol, counts, leased->kernels);
    add_launched(by_symbol, counts, of_step);
    if (!observed || !of_step || g_hash_table_size(by_symbol) != json_object_size(counts))
        return NULL;
    launch_record_apply(&(LaunchRecord){observed, by_symbol, compiles, of_step}, leased);
    return g_steal_pointer(&observed);
}
