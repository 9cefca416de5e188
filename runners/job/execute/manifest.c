#include "runners/job/execute/manifest.h"

#include "runners/job/env/variables.h"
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

Manifest *manifest_make(const CellEnv *env, GPtrArray *compiles, const Outcome *outcome)
{
    const Job *job = env->job;
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){
        .heddle = g_strdup(HEDDLE_VERSION),
        .inputs =
            {
                .source = source_copy(job->source),
                .axes = axes_copy(env->axes),
                .recipe = g_strdup(job->recipe),
                .lock = toolchains_lock_cell(job->inventory, env->axes),
                .environment = environment_to_json(env->environment),
                .host_tools = json_incref(job->inventory->host_tools),
                .sandbox = job->sandbox.enabled,
            },
        .compiles = g_ptr_array_ref(compiles),
    };
    manifest_set_result(manifest, outcome);
    return manifest;
}
