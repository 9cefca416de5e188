#include "matrix/model/card_observations.h"

const char *const CARD_USE_NAMES[] = {"not-recorded", "none", "unknown", "seen", NULL};

void launch_counts_clear(LaunchCounts *counts)
{
    g_free(counts->refusal.error_name);
    g_free(counts->refusal.kernel);
    g_free(counts->unobserved_program);
    *counts = (LaunchCounts){0};
}

gint64 launch_counts_accepted(const LaunchCounts *counts)
{
    return counts->of_built_kernels + counts->of_other_architectures + counts->of_other_kernels +
           counts->of_unknown_kernels;
}

gboolean launch_counts_may_lack_some(const LaunchCounts *counts)
{
    return counts->incomplete || counts->unobserved_program;
}

CardObservations *card_observations_new(void)
{
    CardObservations *card = g_new(CardObservations, 1);
    *card = (CardObservations){.native = g_new0(char *, 1), .jit = g_new0(char *, 1)};
    return card;
}

void card_observations_free(CardObservations *card)
{
    launch_counts_clear(&card->launches);
    g_strfreev(card->native);
    g_strfreev(card->jit);
    g_free(card->fault);
    g_free(card->trial_problem);
    g_free(card);
}

static json_t *launch_counts_to_json(const LaunchCounts *counts)
{
    const Refusal *refusal = &counts->refusal;
    return json_pack("{sI sI sI sI sI s{si so so} sb sb so}", "built", (json_int_t)counts->of_built_kernels,
                     "other_architectures", (json_int_t)counts->of_other_architectures, "other",
                     (json_int_t)counts->of_other_kernels, "unknown", (json_int_t)counts->of_unknown_kernels,
                     "refused", (json_int_t)counts->refused, "refusal", "error", refusal->error, "error_name",
                     encode_text(refusal->error_name), "kernel", encode_text(refusal->kernel), "used_memory",
                     counts->used_memory, "incomplete", counts->incomplete, "unobserved_program",
                     encode_text(counts->unobserved_program));
}

static LaunchCounts launch_counts_from_json(const json_t *json)
{
    const json_t *refusal = json_object_get(json, "refusal");
    return (LaunchCounts){
        .of_built_kernels = decode_integer(json, "built"),
        .of_other_architectures = decode_integer(json, "other_architectures"),
        .of_other_kernels = decode_integer(json, "other"),
        .of_unknown_kernels = decode_integer(json, "unknown"),
        .refused = decode_integer(json, "refused"),
        .refusal = {(int)decode_integer(refusal, "error"), decode_text(refusal, "error_name"),
                    decode_text(refusal, "kernel")},
        .used_memory = decode_boolean(json, "used_memory"),
        .incomplete = decode_boolean(json, "incomplete"),
        .unobserved_program = decode_text(json, "unobserved_program"),
    };
}

json_t *card_observations_to_json(const CardObservations *card)
{
    if (!card)
        return NULL;
    return json_pack("{so sb so so so so sb}", "launches", launch_counts_to_json(&card->launches),
                     "built_kernels", card->built_kernels, "native", encode_strv(card->native), "jit",
                     encode_strv(card->jit), "fault", encode_text(card->fault), "trial_problem",
                     encode_text(card->trial_problem), "memory_shared", card->memory_shared);
}

CardObservations *card_observations_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    CardObservations *card = g_new(CardObservations, 1);
    *card = (CardObservations){
        .launches = launch_counts_from_json(json_object_get(json, "launches")),
        .built_kernels = decode_boolean(json, "built_kernels"),
        .native = decode_strv(json, "native"),
        .jit = decode_strv(json, "jit"),
        .fault = decode_text(json, "fault"),
        .trial_problem = decode_text(json, "trial_problem"),
        .memory_shared = decode_boolean(json, "memory_shared"),
    };
    return card;
}
