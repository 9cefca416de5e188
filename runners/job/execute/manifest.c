#include "runners/job/execute/manifest.h"

#include "runners/job/cache/fetch_hash.h"
#include "runners/job/env/variables.h"
#include "runners/toolchain/toolchains.h"

static GStrv without_core_counts(GStrv environment)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *environment; environment++) {
        g_autofree char *name = g_strndup(*environment, strcspn(*environment, "="));
        if (!variable_is_core_count(name))
            g_strv_builder_add(kept, *environment);
    }
    return g_strv_builder_end(kept);
}

Manifest *manifest_make(const CellEnv *env, GPtrArray *compiles, const Outcome *outcome)
{
    const Job *job = env->job;
    g_auto(FetchHashes) hashes = fetch_hash_read(job->seed);
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){
        .heddle = g_strdup(HEDDLE_VERSION),
        .inputs =
            {
                .source = source_copy(job->source),
                .axes = axes_copy(env->axes),
                .recipe = g_strdup(job->recipe),
                .settings_hash = env->recipe->overrides->len ? recipe_settings_hash(env->recipe) : NULL,
                .lock = toolchains_lock_cell(job->inventory, env->axes),
                .environment = without_core_counts(env->environment),
                .host_tools = g_strdupv(job->inventory->host_tools),
                .sandbox = job->sandbox.enabled,
                .fetched = g_steal_pointer(&hashes.fetched),
                .fetch_inputs = g_steal_pointer(&hashes.fetch_inputs),
            },
        .from_fork = job->untrusted,
        .compiles = g_ptr_array_ref(compiles),
    };
    manifest_set_result(manifest, outcome);
    return manifest;
}
