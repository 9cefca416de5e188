#include "runners/job/manifest.h"

#include "matrix/model/error.h"
#include "runners/job/env/variables.h"
#include "runners/job/steps/compile_records.h"
#include "runners/toolchain/toolchains.h"

/* The members that decide a build's output. The URL and the ref that the code was fetched from do not. */
static const char *const INPUTS[] = {"axes", "recipe", "lock", "environment", "host_tools", "sandbox", NULL};
static const char *const SOURCE_INPUTS[] = {"commit", "edits", "subdirectory", NULL};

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

static void compare(const char *name, const json_t *from, const json_t *to, json_t *differences)
{
    if (json_equal(from ? from : json_null(), to ? to : json_null()))
        return;
    if (!json_is_object(from) || !json_is_object(to)) {
        json_array_append_new(differences, json_pack("{ss sO? sO?}", "input", name, "from", from, "to", to));
        return;
    }
    g_autoptr(json_t) both = json_copy((json_t *)from);
    json_object_update(both, (json_t *)to);
    const char *key;
    const json_t *ignored;
    json_object_foreach (both, key, ignored) {
        g_autofree char *inner = g_strjoin(".", name, key, NULL);
        compare(inner, json_object_get(from, key), json_object_get(to, key), differences);
    }
}

/* Turns a list of objects into one object that maps each item's "path" to its `member`. */
static json_t *by_path(const json_t *list, const char *member)
{
    json_t *object = json_object();
    size_t i;
    const json_t *item;
    json_array_foreach (list, i, item)
        json_object_set(object, peek_text(item, "path"), json_object_get(item, member));
    return object;
}

json_t *manifest_compare_inputs(const json_t *from, const json_t *to)
{
    json_t *differences = json_array();
    const json_t *from_source = json_object_get(from, "source"), *to_source = json_object_get(to, "source");
    for (const char *const *name = SOURCE_INPUTS; *name; name++)
        compare(*name, json_object_get(from_source, *name), json_object_get(to_source, *name), differences);
    g_autoptr(json_t) from_submodules = by_path(json_object_get(from_source, "submodules"), "commit");
    g_autoptr(json_t) to_submodules = by_path(json_object_get(to_source, "submodules"), "commit");
    compare("submodules", from_submodules, to_submodules, differences);
    for (const char *const *name = INPUTS; *name; name++)
        compare(*name, json_object_get(from, *name), json_object_get(to, *name), differences);
    return differences;
}

GStrv manifest_compare_artifacts(const json_t *from, const json_t *to)
{
    g_autoptr(json_t) from_hashes = by_path(json_object_get(from, "artifacts"), "sha256");
    g_autoptr(json_t) to_hashes = by_path(json_object_get(to, "artifacts"), "sha256");
    g_autoptr(json_t) differences = json_array();
    compare("", from_hashes, to_hashes, differences);

    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    size_t i;
    const json_t *difference;
    json_array_foreach (differences, i, difference)
        g_strv_builder_add(paths, peek_text(difference, "input") + strlen("."));
    return g_strv_builder_end(paths);
}
