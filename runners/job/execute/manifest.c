#include "runners/job/execute/manifest.h"

#include "matrix/model/cell_inputs.h"
#include "matrix/model/error.h"
#include "runners/job/env/variables.h"
#include "runners/job/steps/compile_records.h"
#include "runners/toolchain/toolchains.h"

static json_t *environment_to_json(GStrv environment)
{
    json_t *json = json_object();
    for (; *environment; environment++) {
        g_auto(GStrv) parts = g_strsplit(*environment, "=", 2);
        if (!variable_is_core_count(parts[0]))
            json_object_set_new(json, parts[0], encode_text(parts[1]));
    }
    return json;
}

json_t *manifest_make(const CellEnv *env, const GPtrArray *compiles, const Outcome *outcome)
{
    const Job *job = env->job;
    g_autoptr(json_t) result = outcome_to_json(outcome);
    const Failure *cause = outcome_root_cause(outcome);
    return json_pack(
        "{si ss so so so so so sO? sb so ss so sO}", "format", MANIFEST_FORMAT, "heddle", HEDDLE_VERSION,
        "source", source_to_json(job->source), "axes", axes_to_json(env->axes), "recipe",
        encode_text(job->recipe), "lock", toolchains_lock_cell(job->inventory, env->axes), "environment",
        environment_to_json(env->environment), "host_tools", job->inventory->host_tools, "sandbox",
        job->sandbox.enabled, "compiles", encode_list(compiles, (Encoder)compile_to_json), "state",
        CELL_STATE_NAMES[outcome->state], "signature", encode_text(cause ? cause->signature : NULL),
        "artifacts", json_object_get(result, "artifacts"));
}

gboolean manifest_check(const json_t *manifest, GError **error)
{
    if (decode_integer(manifest, "format") > MANIFEST_FORMAT)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "this manifest is of a newer Heddle; upgrade to read it");
    json_error_t problem;
    const char *text;
    if (json_unpack_ex((json_t *)manifest, &problem, 0, "{s{ss} s{ss ss ss ss} ss ss}", "source", "url",
                       &text, "axes", AXIS_CUDA, &text, AXIS_COMPILER, &text, AXIS_CPU, &text, AXIS_SM, &text,
                       "recipe", &text, "state", &text) != 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "this is not a cell's manifest: %s", problem.text);
    return TRUE;
}

json_t *manifest_compare_inputs(const json_t *from, const json_t *to)
{
    g_auto(CellInputs) before = cell_inputs_from_json(from);
    g_auto(CellInputs) after = cell_inputs_from_json(to);
    return cell_inputs_compare(&before, &after);
}

/* Maps each artifact's path to its hash. */
static json_t *artifact_hashes(const json_t *manifest)
{
    json_t *hashes = json_object();
    size_t i;
    const json_t *artifact;
    json_array_foreach (json_object_get(manifest, "artifacts"), i, artifact)
        json_object_set(hashes, peek_text(artifact, "path"), json_object_get(artifact, "sha256"));
    return hashes;
}

GStrv manifest_compare_artifacts(const json_t *from, const json_t *to)
{
    g_autoptr(json_t) before = artifact_hashes(from);
    g_autoptr(json_t) after = artifact_hashes(to);
    g_autoptr(json_t) both = json_copy(before);
    json_object_update(both, after);

    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    const char *path;
    const json_t *ignored;
    json_object_foreach (both, path, ignored)
        if (!json_equal(json_object_get(before, path), json_object_get(after, path)))
            g_strv_builder_add(paths, path);
    return g_strv_builder_end(paths);
}
