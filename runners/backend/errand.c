#include "runners/backend/errand.h"

#define SPARE_BYTES (256 << 20)
/* For moving the folders and installing a toolchain. */
#define SPARE_SECONDS (30 * 60)
#define TRIAL_SECONDS 300

gint64 errand_bytes(const Errand *errand)
{
    return errand->memory + SPARE_BYTES;
}

gint64 errand_seconds(const Errand *errand)
{
    const Job *job = errand->job;
    if (!job)
        return TRIAL_SECONDS;
    /* A fat build that fails is built again for each architecture. */
    g_auto(GStrv) architectures = axes_architectures(job->axes);
    guint rounds = job->kind == JOB_BUILD && architectures[1] ? 1 + g_strv_length(architectures) : 1;
    return rounds * job->limits.time + SPARE_SECONDS;
}

json_t *errand_to_json(const Errand *errand)
{
    return json_pack("{so so* so si sI so so sb so so}", "pool", pool_to_json(errand->pool), "job",
                     errand->job ? job_to_json(errand->job) : NULL, "sandbox",
                     sandbox_settings_to_json(&errand->sandbox), "cards", errand->cards, "memory",
                     (json_int_t)errand->memory, "avoid", encode_strv(errand->avoid), "lock",
                     encode_text(errand->lock), "install", errand->install, "conda_channel",
                     encode_text(errand->conda_channel), "nvidia_mirror", encode_text(errand->nvidia_mirror));
}

Errand *errand_from_json(const json_t *json)
{
    const json_t *job = json_object_get(json, "job");
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){
        .pool = pool_from_json(json_object_get(json, "pool")),
        .job = job ? job_from_json(job) : NULL,
        .sandbox = sandbox_settings_from_json(json_object_get(json, "sandbox")),
        .cards = (int)decode_integer(json, "cards"),
        .memory = decode_integer(json, "memory"),
        .avoid = decode_strv(json, "avoid"),
        .lock = decode_text(json, "lock"),
        .install = decode_boolean(json, "install"),
        .conda_channel = decode_text(json, "conda_channel"),
        .nvidia_mirror = decode_text(json, "nvidia_mirror"),
    };
    return errand;
}

void errand_free(Errand *errand)
{
    pool_free(errand->pool);
    g_clear_pointer(&errand->job, job_free);
    sandbox_settings_clear(&errand->sandbox);
    g_strfreev(errand->avoid);
    g_free(errand->lock);
    g_free(errand->conda_channel);
    g_free(errand->nvidia_mirror);
    g_free(errand);
}
