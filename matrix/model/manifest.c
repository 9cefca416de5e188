#include "matrix/model/manifest.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"

void manifest_free(Manifest *manifest)
{
    g_free(manifest->heddle);
    cell_inputs_clear(&manifest->inputs);
    g_clear_pointer(&manifest->compiles, g_ptr_array_unref);
    g_free(manifest->signature);
    g_clear_pointer(&manifest->artifacts, g_ptr_array_unref);
    g_clear_pointer(&manifest->cards, g_ptr_array_unref);
    g_free(manifest);
}

void manifest_set_result(Manifest *manifest, const Outcome *outcome)
{
    const Failure *cause = outcome_root_cause(outcome);
    manifest->state = outcome->state;
    g_free(manifest->signature);
    manifest->signature = cause ? g_strdup(cause->signature) : NULL;
    g_clear_pointer(&manifest->artifacts, g_ptr_array_unref);
    manifest->artifacts = g_ptr_array_new_with_free_func((GDestroyNotify)artifact_free);
    EACH (const Artifact, artifact, outcome->artifacts)
        g_ptr_array_add(manifest->artifacts, artifact_copy(artifact));
}

void manifest_set_cards(Manifest *manifest, const GPtrArray *cards)
{
    g_clear_pointer(&manifest->cards, g_ptr_array_unref);
    manifest->cards = g_ptr_array_new_with_free_func((GDestroyNotify)used_card_free);
    EACH (const UsedCard, card, cards)
        g_ptr_array_add(manifest->cards, used_card_copy(card));
}

json_t *manifest_to_json(const Manifest *manifest)
{
    const CellInputs *inputs = &manifest->inputs;
    json_t *json = json_pack("{si so so so so sO? so so sb}", "format", MANIFEST_FORMAT, "heddle",
                             encode_text(manifest->heddle), "source", source_to_json(inputs->source), "axes",
                             axes_to_json(inputs->axes), "recipe", encode_text(inputs->recipe), "lock",
                             inputs->lock, "environment", encode_variables(inputs->environment), "host_tools",
                             encode_variables(inputs->host_tools), "sandbox", inputs->sandbox);
    json_object_update_new(json, json_pack("{so ss so so}", "compiles",
                                           encode_list(manifest->compiles, (Encoder)compile_to_json), "state",
                                           CELL_STATE_NAMES[manifest->state], "signature",
                                           encode_text(manifest->signature), "artifacts",
                                           encode_list(manifest->artifacts, (Encoder)artifact_to_json)));
    if (inputs->fetched)
        json_object_update_new(json, json_pack("{so so}", "fetched", encode_text(inputs->fetched),
                                               "fetch_inputs", encode_text(inputs->fetch_inputs)));
    if (inputs->settings_hash)
        json_object_set_new(json, "settings_hash", encode_text(inputs->settings_hash));
    json_object_set_new(json, "from_fork", json_boolean(manifest->from_fork));
    if (manifest->cards)
        json_object_set_new(json, "cards", encode_list(manifest->cards, (Encoder)used_card_to_json));
    return json;
}

/* Where a manifest does not say, a ref that is neither a branch nor a tag is a pull request's, and may be a
 * fork's. */
static gboolean is_from_fork(const json_t *json)
{
    const char *ref = peek_text(json_object_get(json, "source"), "ref");
    if (json_object_get(json, "from_fork"))
        return decode_boolean(json, "from_fork");
    return ref && g_str_has_prefix(ref, "refs/") && !g_str_has_prefix(ref, BRANCH_PREFIX) &&
           !g_str_has_prefix(ref, TAG_PREFIX);
}

Manifest *manifest_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){
        .heddle = decode_text(json, "heddle"),
        .inputs = cell_inputs_from_json(json),
        .from_fork = is_from_fork(json),
        .compiles = decode_list(json, "compiles", (Decoder)compile_from_json, (GDestroyNotify)compile_free),
        .state = decode_name(CELL_STATE_NAMES, peek_text(json, "state"), CELL_ERROR),
        .signature = decode_text(json, "signature"),
        .artifacts =
            decode_list(json, "artifacts", (Decoder)artifact_from_json, (GDestroyNotify)artifact_free),
    };
    if (json_object_get(json, "cards"))
        manifest->cards =
            decode_list(json, "cards", (Decoder)used_card_from_json, (GDestroyNotify)used_card_free);
    return manifest;
}

static gboolean check_document(const json_t *json, GError **error)
{
    if (decode_integer(json, "format") > MANIFEST_FORMAT)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "this manifest is of a newer Heddle; upgrade to read it");
    json_error_t problem;
    const char *text;
    if (json_unpack_ex((json_t *)json, &problem, 0, "{s{ss} s{ss ss ss s?s} ss ss}", "source", "url", &text,
                       "axes", AXIS_CUDA, &text, AXIS_COMPILER, &text, AXIS_CPU, &text, AXIS_SM, &text,
                       "recipe", &text, "state", &text) != 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "this is not a cell's manifest: %s", problem.text);
    const json_t *axes = json_object_get(json, "axes");
    return peek_text(axes, AXIS_SM) || g_str_equal(peek_text(axes, AXIS_CUDA), CUDA_NONE) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "this is not a cell's manifest: its axes have a toolkit but no sm");
}

Manifest *manifest_parse(const json_t *json, GError **error)
{
    return check_document(json, error) ? manifest_from_json(json) : NULL;
}
