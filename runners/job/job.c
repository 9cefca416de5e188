#include "runners/job/job.h"

#include "matrix/model/benchmark.h"
#include "runners/job/job_log.h"

static const char *const KIND_NAMES[] = {"fetch", "build", "gpu_test", "publish", NULL};
static const char *const NEXT_ACTION_NAMES[] = {"none",       "cards",      "other-cards",
                                                "other-node", "other-pool", NULL};

static json_t *gpu_options_to_json(const GpuOptions *options)
{
    return json_pack(
        "{sb so so* sO* sO* so so sI sI}", "waived", options->skip_tests, "cards",
        encode_strv(options->cards), "allowed", options->allowed ? encode_strv(options->allowed) : NULL,
        "passes", options->passes, "built", options->built, "home", encode_text(options->home), "store",
        encode_text(options->store), "build", (json_int_t)options->build, "cell", (json_int_t)options->cell);
}

static GpuOptions gpu_options_from_json(const json_t *json)
{
    return (GpuOptions){
        .skip_tests = decode_boolean(json, "waived"),
        .cards = decode_strv(json, "cards"),
        .allowed = json_object_get(json, "allowed") ? decode_strv(json, "allowed") : NULL,
        .passes = json_incref(json_object_get(json, "passes")),
        .built = json_incref(json_object_get(json, "built")),
        .home = decode_text(json, "home"),
        .store = decode_text(json, "store"),
        .build = decode_integer(json, "build"),
        .cell = decode_integer(json, "cell"),
    };
}

void gpu_options_clear(GpuOptions *options)
{
    g_strfreev(options->cards);
    g_strfreev(options->allowed);
    json_decref(options->passes);
    json_decref(options->built);
    g_free(options->home);
    g_free(options->store);
}

static json_t *cache_options_to_json(const CacheOptions *options)
{
    return json_pack("{so so sb sI sb sb so so}", "folder", encode_text(options->folder), "scopes",
                     encode_strv(options->scopes), "writes", options->writes, "size",
                     (json_int_t)options->size, "reuse_compiles", options->reuse_compiles, "reuse_cells",
                     options->reuse_cells, "self", reuse_origin_to_json(&options->self), "node_folder",
                     encode_text(options->node_folder));
}

static CacheOptions cache_options_from_json(const json_t *json)
{
    return (CacheOptions){decode_text(json, "folder"),
                          decode_integer(json, "size"),
                          decode_strv(json, "scopes"),
                          decode_boolean(json, "writes"),
                          decode_boolean(json, "reuse_compiles"),
                          decode_boolean(json, "reuse_cells"),
                          reuse_origin_from_json(json_object_get(json, "self")),
                          decode_text(json, "node_folder")};
}

json_t *job_to_json(const Job *job)
{
    json_t *limits = json_pack("{sI sI sI si}", "memory", (json_int_t)job->limits.memory, "time",
                               (json_int_t)job->limits.time, "log", (json_int_t)job->limits.log, "processes",
                               job->limits.processes);
    return json_pack(
        "{ss so so so so so so so so so so so si so sb so so so so*}", "kind", KIND_NAMES[job->kind],
        "recipe", encode_text(job->recipe), "inventory", inventory_to_json(job->inventory), "source",
        source_to_json(job->source), "axes", axes_to_json(job->axes), "seed", encode_text(job->seed),
        "seed_from", encode_text(job->seed_from), "workspace", encode_text(job->workspace), "log",
        encode_text(job->log), "artifacts", encode_text(job->artifacts), "sandbox",
        sandbox_settings_to_json(&job->sandbox), "limits", limits, "cores", job->cores, "secrets",
        encode_strv(job->secrets), "untrusted", job->untrusted, "cache", cache_options_to_json(&job->cache),
        "gpu", gpu_options_to_json(&job->gpu), "benchmark", benchmark_options_to_json(&job->benchmark),
        "publish", job->kind == JOB_PUBLISH ? publish_options_to_json(&job->publish) : NULL);
}

Job *job_from_json(const json_t *json)
{
    const json_t *limits = json_object_get(json, "limits");
    Job *job = g_new(Job, 1);
    *job = (Job){
        .kind = decode_name(KIND_NAMES, peek_text(json, "kind"), JOB_BUILD),
        .recipe = decode_text(json, "recipe"),
        .inventory = inventory_from_json(json_object_get(json, "inventory")),
        .source = source_from_json(json_object_get(json, "source")),
        .axes = axes_from_json(json_object_get(json, "axes")),
        .seed = decode_text(json, "seed"),
        .seed_from = decode_text(json, "seed_from"),
        .workspace = decode_text(json, "workspace"),
        .log = decode_text(json, "log"),
        .artifacts = decode_text(json, "artifacts"),
        .sandbox = sandbox_settings_from_json(json_object_get(json, "sandbox")),
        .limits = {decode_integer(limits, "memory"), decode_integer(limits, "time"),
                   decode_integer(limits, "log"), (int)decode_integer(limits, "processes")},
        .cores = (int)decode_integer(json, "cores"),
        .secrets = decode_strv(json, "secrets"),
        .untrusted = decode_boolean(json, "untrusted"),
        .cache = cache_options_from_json(json_object_get(json, "cache")),
        .gpu = gpu_options_from_json(json_object_get(json, "gpu")),
        .benchmark = benchmark_options_from_json(json_object_get(json, "benchmark")),
        .publish = publish_options_from_json(json_object_get(json, "publish")),
    };
    return job;
}

void job_free(Job *job)
{
    g_free(job->recipe);
    inventory_free(job->inventory);
    source_free(job->source);
    axes_free(job->axes);
    g_free(job->seed);
    g_free(job->seed_from);
    g_free(job->workspace);
    g_free(job->log);
    g_free(job->artifacts);
    sandbox_settings_clear(&job->sandbox);
    g_strfreev(job->secrets);
    g_free(job->cache.folder);
    g_free(job->cache.node_folder);
    g_strfreev(job->cache.scopes);
    g_free(job->cache.self.run);
    gpu_options_clear(&job->gpu);
    publish_options_clear(&job->publish);
    benchmark_options_clear(&job->benchmark);
    g_free(job);
}

const char *job_gpu_step_name(const Job *job)
{
    return job->benchmark.active ? STEP_BENCHMARK : STEP_GPU_TEST;
}

gint64 job_deadline(const Job *job)
{
    return g_get_monotonic_time() + job->limits.time * G_TIME_SPAN_SECOND;
}

void job_result_finalize_manifest(JobResult *result)
{
    if (!result->manifest)
        return;
    manifest_set_result(result->manifest, &result->outcome);
    manifest_set_cards(result->manifest, result->outcome.cards);
}

void job_result_skip_gpu_test(JobResult *result, const Job *job, const char *reason)
{
    Step *step = outcome_add_step(&result->outcome, job_gpu_step_name(job), STEP_SKIPPED);
    step->reason = g_strdup(reason);
    step->line = result->next_line;
    g_autofree char *note = g_strdup_printf("step %s is skipped: %s", step->name, reason);
    job_log_append_note(job->log, note);
    result->outcome.state = CELL_PASSED;
    result->next_action = NEXT_NOTHING;
}

NextAction job_result_peek_next_action(const json_t *json)
{
    return decode_name(NEXT_ACTION_NAMES, peek_text(json, "sequel"), NEXT_NOTHING);
}

json_t *job_result_to_json(const JobResult *result)
{
    return json_pack("{so so* so* sO* sO* ss sI}", "outcome", outcome_to_json(&result->outcome), "manifest",
                     result->manifest ? manifest_to_json(result->manifest) : NULL, "kernels",
                     kernel_list_to_json(result->kernels), "packed_tests", result->packed_tests, "gpu_record",
                     result->gpu_record, "sequel", NEXT_ACTION_NAMES[result->next_action], "next_line",
                     (json_int_t)result->next_line);
}

void job_result_from_json(JobResult *result, const json_t *json)
{
    outcome_from_json(&result->outcome, json_object_get(json, "outcome"));
    result->manifest = manifest_from_json(json_object_get(json, "manifest"));
    result->kernels = kernel_list_from_json(json_object_get(json, "kernels"));
    result->packed_tests = json_incref(json_object_get(json, "packed_tests"));
    result->gpu_record = json_incref(json_object_get(json, "gpu_record"));
    result->next_action = job_result_peek_next_action(json);
    result->next_line = decode_integer(json, "next_line");
}

void job_result_clear(JobResult *result)
{
    outcome_clear(&result->outcome);
    g_clear_pointer(&result->manifest, manifest_free);
    g_clear_pointer(&result->kernels, kernel_list_free);
    g_clear_pointer(&result->packed_tests, json_decref);
    g_clear_pointer(&result->gpu_record, json_decref);
}
