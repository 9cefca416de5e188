#include "runners/job/benchmark_options.h"

json_t *benchmark_options_to_json(const BenchmarkOptions *options)
{
    return json_pack("{sb sO* so so}", "active", options->active, "checkout", options->checkout,
                     "base_recipe", encode_text(options->base_recipe), "save_to",
                     encode_text(options->save_to));
}

BenchmarkOptions benchmark_options_from_json(const json_t *json)
{
    return (BenchmarkOptions){decode_boolean(json, "active"), json_incref(json_object_get(json, "checkout")),
                              decode_text(json, "base_recipe"), decode_text(json, "save_to")};
}

void benchmark_options_clear(BenchmarkOptions *options)
{
    json_decref(options->checkout);
    g_free(options->base_recipe);
    g_free(options->save_to);
}
