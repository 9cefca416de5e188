#include "runners/backend/submission.h"

#define SPARE_BYTES (256 << 20)
/* For moving the folders and installing a toolchain. */
#define SPARE_SECONDS (30 * 60)
#define NODE_CHECK_SECONDS 300

gint64 submission_bytes(const Submission *submission)
{
    return submission->memory + SPARE_BYTES;
}

gint64 submission_seconds(const Submission *submission)
{
    const Job *job = submission->job;
    if (!job)
        return NODE_CHECK_SECONDS;
    /* A fat build that fails is built again for each architecture. */
    g_auto(GStrv) architectures = axes_architectures(job->axes);
    guint count = g_strv_length(architectures);
    guint rounds = job->kind == JOB_BUILD && count > 1 ? 1 + count : 1;
    rounds += job->publish.fetch_first;
    return rounds * job->limits.time + SPARE_SECONDS;
}

json_t *submission_to_json(const Submission *submission)
{
    return json_pack("{so so* so si sI so so sb so so sO*}", "pool", pool_to_json(submission->pool), "job",
                     submission->job ? job_to_json(submission->job) : NULL, "sandbox",
                     sandbox_settings_to_json(&submission->sandbox), "cards", submission->cards, "memory",
                     (json_int_t)submission->memory, "avoid", encode_strv(submission->avoid), "lock",
                     encode_text(submission->lock), "install", submission->install, "conda_channel",
                     encode_text(submission->conda_channel), "nvidia_mirror",
                     encode_text(submission->nvidia_mirror), "images", submission->images);
}

Submission *submission_from_json(const json_t *json)
{
    const json_t *job = json_object_get(json, "job");
    Submission *submission = g_new(Submission, 1);
    *submission = (Submission){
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
        .images = json_incref(json_object_get(json, "images")),
    };
    return submission;
}

void submission_free(Submission *submission)
{
    pool_free(submission->pool);
    g_clear_pointer(&submission->job, job_free);
    sandbox_settings_clear(&submission->sandbox);
    g_strfreev(submission->avoid);
    g_free(submission->lock);
    g_free(submission->conda_channel);
    g_free(submission->nvidia_mirror);
    json_decref(submission->images);
    g_free(submission);
}
