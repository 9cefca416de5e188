/* An outcome as jobs report it, the store keeps it and the API shows it. */
#include "matrix/model/benchmark.h"
#include "matrix/model/outcome.h"

static json_t *evidence_to_json(Evidence evidence)
{
    return evidence == EVIDENCE_NONE ? json_null() : json_string(EVIDENCE_NAMES[evidence]);
}

static json_t *step_to_json(const Step *step)
{
    json_t *tests = json_object();
    for (int state = 0; TEST_STATE_NAMES[state]; state++)
        json_object_set_new(tests, TEST_STATE_NAMES[state], json_integer(step->tests[state]));
    json_t *json =
        json_pack("{ss ss so sI sI si so}", "name", step->name, "state", STEP_STATE_NAMES[step->state],
                  "reason", encode_text(step->reason), "duration_ms", (json_int_t)step->duration_ms, "line",
                  (json_int_t)step->line, "retries", step->retries, "tests", tests);
    if (step->card_use != CARD_USE_NOT_RECORDED)
        json_object_set_new(json, "card_use", json_string(CARD_USE_NAMES[step->card_use]));
    if (step->reused_from.build)
        json_object_set_new(json, "reused_from", reuse_origin_to_json(&step->reused_from));
    return json;
}

static json_t *step_to_stored_json(const Step *step)
{
    json_t *json = step_to_json(step);
    json_object_set_new(json, "counted", case_counts_to_json(&step->counted));
    return json;
}

static json_t *arch_outcome_to_json(const ArchOutcome *arch)
{
    return json_pack("{ss ss so so}", "sm", arch->sm, "state", CELL_STATE_NAMES[arch->state], "evidence",
                     evidence_to_json(arch->evidence), "signature", encode_text(arch->signature));
}

json_t *reuse_origin_to_json(const ReuseOrigin *origin)
{
    if (!origin->build)
        return json_null();
    return json_pack("{sI sI so}", "build", (json_int_t)origin->build, "cell", (json_int_t)origin->cell,
                     "run", encode_text(origin->run));
}

ReuseOrigin reuse_origin_from_json(const json_t *json)
{
    return (ReuseOrigin){decode_integer(json, "build"), decode_integer(json, "cell"),
                         decode_text(json, "run")};
}

static json_t *cache_counts_to_json(const CacheCounts *counts)
{
    return json_pack("{sI sI sI}", "hits", (json_int_t)counts->hits, "misses", (json_int_t)counts->misses,
                     "uncacheable", (json_int_t)counts->uncacheable);
}

static json_t *encode_outcome(const Outcome *outcome, Encoder encode_failure)
{
    return json_pack("{ss so so so so so so so so sI so so so}", "state", CELL_STATE_NAMES[outcome->state],
                     "reason", encode_text(outcome->reason), "evidence", evidence_to_json(outcome->evidence),
                     "steps", encode_list(outcome->steps, (Encoder)step_to_json), "failures",
                     encode_list(outcome->failures, encode_failure), "artifacts",
                     encode_list(outcome->artifacts, (Encoder)artifact_to_json), "architectures",
                     encode_list(outcome->architectures, (Encoder)arch_outcome_to_json), "tests",
                     encode_list(outcome->tests, (Encoder)test_result_to_json), "cards",
                     encode_list(outcome->cards, (Encoder)used_card_to_json), "peak_memory",
                     (json_int_t)outcome->peak_memory, "cache", cache_counts_to_json(&outcome->cache),
                     "kernel_counts", kernel_counts_to_json(&outcome->kernel_counts), "reused_from",
                     reuse_origin_to_json(&outcome->reused_from));
}

json_t *outcome_to_public_json(const Outcome *outcome)
{
    json_t *json = encode_outcome(outcome, (Encoder)failure_to_json);
    json_object_del(json_object_get(json, "kernel_counts"), "hashed");
    if (outcome->benchmarks)
        json_object_set_new(json, "benchmarks", benchmark_run_to_summary_json(outcome->benchmarks));
    return json;
}

json_t *outcome_to_json(const Outcome *outcome)
{
    json_t *json = encode_outcome(outcome, (Encoder)failure_to_stored_json);
    json_object_set_new(json, "steps", encode_list(outcome->steps, (Encoder)step_to_stored_json));
    if (outcome->benchmarks)
        json_object_set_new(json, "benchmarks", benchmark_run_to_json(outcome->benchmarks));
    if (outcome->in_image)
        json_object_set_new(json, "in_image", json_true());
    if (outcome->observations && outcome->failures->len > 0)
        json_object_set_new(json, "observations", step_observations_to_json(outcome->observations));
    return json;
}

static CellState decode_state(const json_t *json)
{
    return decode_name(CELL_STATE_NAMES, peek_text(json, "state"), CELL_ERROR);
}

static Evidence decode_evidence(const json_t *json)
{
    return decode_name(EVIDENCE_NAMES, peek_text(json, "evidence"), EVIDENCE_NONE);
}

void outcome_from_json(Outcome *outcome, const json_t *json)
{
    outcome_init(outcome, decode_state(json));
    outcome->reason = decode_text(json, "reason");
    outcome->in_image = decode_boolean(json, "in_image");
    outcome->evidence = decode_evidence(json);
    outcome->peak_memory = decode_integer(json, "peak_memory");
    const json_t *cache = json_object_get(json, "cache");
    outcome->cache = (CacheCounts){decode_integer(cache, "hits"), decode_integer(cache, "misses"),
                                   decode_integer(cache, "uncacheable")};
    outcome->kernel_counts = kernel_counts_from_json(json_object_get(json, "kernel_counts"));
    outcome->reused_from = reuse_origin_from_json(json_object_get(json, "reused_from"));
    const json_t *observations = json_object_get(json, "observations");
    outcome->observations = observations ? step_observations_from_json(observations) : NULL;
    outcome->benchmarks = benchmark_run_from_json(json_object_get(json, "benchmarks"));

    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "steps"), i, item) {
        Step *step = outcome_add_step(outcome, peek_text(item, "name"),
                                      decode_name(STEP_STATE_NAMES, peek_text(item, "state"), STEP_STOPPED));
        step->reason = decode_text(item, "reason");
        step->duration_ms = decode_integer(item, "duration_ms");
        step->line = decode_integer(item, "line");
        step->card_use = decode_name(CARD_USE_NAMES, peek_text(item, "card_use"), CARD_USE_NOT_RECORDED);
        step->reused_from = reuse_origin_from_json(json_object_get(item, "reused_from"));
        step->counted = case_counts_from_json(json_object_get(item, "counted"));
        step->retries = (int)decode_integer(item, "retries");
        for (int state = 0; TEST_STATE_NAMES[state]; state++)
            step->tests[state] = decode_integer(json_object_get(item, "tests"), TEST_STATE_NAMES[state]);
    }
    json_array_foreach (json_object_get(json, "failures"), i, item)
        g_ptr_array_add(outcome->failures, failure_from_json(item));
    json_array_foreach (json_object_get(json, "artifacts"), i, item)
        g_ptr_array_add(outcome->artifacts, artifact_from_json(item));
    json_array_foreach (json_object_get(json, "architectures"), i, item)
        outcome_add_architecture(outcome, peek_text(item, "sm"), decode_state(item), decode_evidence(item))
            ->signature = decode_text(item, "signature");
    json_array_foreach (json_object_get(json, "tests"), i, item)
        g_ptr_array_add(outcome->tests, test_result_from_json(item));
    json_array_foreach (json_object_get(json, "cards"), i, item)
        g_ptr_array_add(outcome->cards, used_card_from_json(item));
}
