/* A benchmark run as jobs report it, the store keeps it and the API shows it. */
#include "matrix/model/benchmark.h"

#include <math.h>

static json_t *encode_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static double decode_real(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static json_t *encode_samples(const GArray *samples)
{
    json_t *json = json_array();
    for (guint i = 0; i < samples->len; i++)
        json_array_append_new(json, encode_real(g_array_index(samples, double, i)));
    return json;
}

json_t *benchmark_result_to_summary_json(const BenchmarkResult *result)
{
    g_autofree char *text = benchmark_result_describe(result);
    return json_pack("{so ss so so so so so so so}", "name", encode_text(result->name), "verdict",
                     BENCHMARK_VERDICT_NAMES[result->verdict], "text", encode_text(text), "message",
                     encode_text(result->message), "base", encode_real(result->base), "head",
                     encode_real(result->head), "change", encode_real(result->change.estimate), "low",
                     encode_real(result->change.low), "high", encode_real(result->change.high));
}

json_t *benchmark_result_to_json(const BenchmarkResult *result)
{
    json_t *json = benchmark_result_to_summary_json(result);
    json_object_set_new(json, "base_samples", encode_samples(result->base_samples));
    json_object_set_new(json, "head_samples", encode_samples(result->head_samples));
    return json;
}

BenchmarkResult *benchmark_result_from_json(const json_t *json)
{
    BenchmarkResult *result = benchmark_result_new(peek_text(json, "name") ?: "");
    result->verdict = decode_name(BENCHMARK_VERDICT_NAMES, peek_text(json, "verdict"), BENCHMARK_MEASURED);
    result->message = decode_text(json, "message");
    result->base = decode_real(json_object_get(json, "base"));
    result->head = decode_real(json_object_get(json, "head"));
    result->change =
        (TimeChange){decode_real(json_object_get(json, "change")), decode_real(json_object_get(json, "low")),
                     decode_real(json_object_get(json, "high"))};
    size_t i;
    const json_t *sample, *of_base = json_object_get(json, "base_samples");
    json_array_foreach (json_object_get(json, "head_samples"), i, sample) {
        g_array_append_vals(result->base_samples, &(double){decode_real(json_array_get(of_base, i))}, 1);
        g_array_append_vals(result->head_samples, &(double){decode_real(sample)}, 1);
    }
    return result;
}

static json_t *encode_clocks(CardClocks clocks)
{
    return json_pack("{so so}", "sm", encode_id(clocks.sm), "memory", encode_id(clocks.memory));
}

static CardClocks decode_clocks(const json_t *json)
{
    return (CardClocks){decode_integer(json, "sm"), decode_integer(json, "memory")};
}

static json_t *round_to_json(const BenchmarkRound *round)
{
    return json_pack("{so so so}", "base_clocks", encode_clocks(round->base), "head_clocks",
                     encode_clocks(round->head), "discarded", encode_text(round->discarded));
}

static json_t *encode_run(const BenchmarkRun *run, guint listed, Encoder encode_result)
{
    json_t *counts = json_object(), *results = json_array();
    for (int verdict = 0; verdict < BENCHMARK_VERDICT_COUNT; verdict++)
        json_object_set_new(counts, BENCHMARK_VERDICT_NAMES[verdict], json_integer(run->counts[verdict]));
    for (guint i = 0; i < MIN(listed, run->results->len); i++)
        json_array_append_new(results, encode_result(run->results->pdata[i]));
    g_autofree char *text = benchmark_run_describe(run);
    return json_pack(
        "{ss so so so so sI so si si so so so}", "state", BENCHMARK_RUN_STATE_NAMES[run->state], "reason",
        encode_text(run->reason), "text", encode_text(text), "base_commit", encode_text(run->base_commit),
        "card", run->card ? used_card_to_json(run->card) : json_null(), "card_ms", (json_int_t)run->card_ms,
        "threshold", encode_real(run->threshold), "round_pairs", run->round_pairs, "pairs", run->pairs,
        "rounds", encode_list(run->rounds, (Encoder)round_to_json), "counts", counts, "results", results);
}

json_t *benchmark_run_to_json(const BenchmarkRun *run)
{
    return run ? encode_run(run, G_MAXUINT, (Encoder)benchmark_result_to_json) : json_null();
}

json_t *benchmark_run_to_summary_json(const BenchmarkRun *run)
{
    return run ? encode_run(run, BENCHMARKS_IN_SUMMARY, (Encoder)benchmark_result_to_summary_json)
               : json_null();
}

BenchmarkRun *benchmark_run_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    BenchmarkRun *run =
        benchmark_run_new(peek_text(json, "base_commit"), decode_real(json_object_get(json, "threshold")));
    run->state = decode_name(BENCHMARK_RUN_STATE_NAMES, peek_text(json, "state"), BENCHMARK_RUN_FAILED);
    run->reason = decode_text(json, "reason");
    const json_t *card = json_object_get(json, "card");
    run->card = json_is_object(card) ? used_card_from_json(card) : NULL;
    run->card_ms = decode_integer(json, "card_ms");
    run->round_pairs =
        (int)CLAMP(decode_integer(json, "round_pairs"), BENCHMARK_MIN_ROUND_PAIRS, BENCHMARK_MAX_ROUND_PAIRS);
    run->pairs = (int)decode_integer(json, "pairs");
    for (int verdict = 0; verdict < BENCHMARK_VERDICT_COUNT; verdict++)
        run->counts[verdict] =
            decode_integer(json_object_get(json, "counts"), BENCHMARK_VERDICT_NAMES[verdict]);
    size_t i;
    const json_t *round, *result;
    json_array_foreach (json_object_get(json, "rounds"), i, round)
        benchmark_run_add_round(run, decode_clocks(json_object_get(round, "base_clocks")),
                                decode_clocks(json_object_get(round, "head_clocks")),
                                peek_text(round, "discarded"));
    json_array_foreach (json_object_get(json, "results"), i, result)
        g_ptr_array_add(run->results, benchmark_result_from_json(result));
    return run;
}
