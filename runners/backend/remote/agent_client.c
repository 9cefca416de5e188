#include "runners/backend/remote/agent_client.h"

#include "matrix/model/secret_mask.h"
#include "runners/backend/remote/archive.h"
#include "runners/job/artifacts.h"
#include "runners/job/cache/gpu_result_cache.h"
#include "runners/job/job_log.h"
#include "runners/job/packed_tests.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/proxy_variables.h"

#include <unistd.h>

/* Time for a node to stop its job and clean up. */
#define GRACE_SECONDS 10

/* All cells of a build share the seed's archive. The other archives are next to the job's workspace. */
static char *archive_for(const Job *job, FrameKind kind)
{
    if (kind == FRAME_INPUT && job->kind != JOB_GPU_TEST)
        return g_strconcat(job->seed, ".archive", NULL);
    return g_strconcat(job->workspace, kind == FRAME_ARTIFACTS ? ".artifacts" : "", ".archive", NULL);
}

static void remove_own_archives(const Job *job)
{
    static const FrameKind KINDS[] = {FRAME_ARTIFACTS, FRAME_WORKSPACE};
    for (gsize i = 0; job && i < G_N_ELEMENTS(KINDS); i++) {
        g_autofree char *archive = archive_for(job, KINDS[i]);
        unlink(archive);
    }
}

gboolean agent_client_init(AgentClient *client, const Submission *submission, GError **error)
{
    *client = (AgentClient){.submission = submission, .parent = getppid()};
    Job *job = submission->job;
    if (!job)
        return TRUE;
    if (job->kind == JOB_GPU_TEST)
        job->gpu.passes = gpu_result_cache_find(job);
    remove_own_archives(job); /* left by an attempt that was killed */
    g_autofree char *archive = archive_for(job, FRAME_INPUT);
    return job->kind == JOB_GPU_TEST ? archive_pack(job->workspace, archive, error)
                                     : archive_pack_once(job->seed, archive, error);
}

void agent_client_clear(AgentClient *client)
{
    remove_own_archives(client->submission->job);
    g_free(client->node);
    g_free(client->job);
    g_free(client->node_error);
    json_decref(client->answer);
}

/* NULL for a node check. Also NULL once the daemon has died, because the next daemon may be writing to the
 * log. */
static const char *log_of(const AgentClient *client)
{
    return client->submission->job && getppid() == client->parent ? client->submission->job->log : NULL;
}

static char *explain_mismatch(const Pool *pool, const json_t *hello)
{
    const char *version = peek_text(hello, "version"), *cpu = peek_text(hello, "cpu");
    if (g_strcmp0(version, HEDDLE_VERSION) != 0)
        return g_strdup_printf("it has Heddle %s, not " HEDDLE_VERSION "; install the same everywhere",
                               version);
    if (g_strcmp0(cpu, pool->cpu) != 0)
        return g_strdup_printf("it is an %s machine, not %s; correct the pool's cpu, partition or constraint",
                               cpu, pool->cpu);
    return NULL;
}

static gboolean send_submission(const AgentClient *client, ProtocolStream *stream, GError **error)
{
    const Job *job = client->submission->job;
    g_autoptr(JobLog) log = job_log_open(log_of(client), G_MAXINT64, error);
    if (!log)
        return FALSE;
    job_log_note(log, "on node %s of pool %s, as job %s", client->node, client->submission->pool->name,
                 client->job);
    LogSize size = job_log_size(log);
    g_autoptr(json_t) request = submission_to_json(client->submission);
    json_object_update_new(request, json_pack("{sI sI}", "log_bytes", (json_int_t)size.bytes, "log_lines",
                                              (json_int_t)size.lines));
    g_autofree char *archive = job ? archive_for(job, FRAME_INPUT) : NULL;
    return protocol_send_json(stream, FRAME_SUBMISSION, request, error) &&
           (!archive || protocol_send_file(stream, FRAME_INPUT, archive, &(gint64){0}, error)) &&
           protocol_send(stream, FRAME_END, NULL, 0, error);
}

static gboolean save_archive_frame(const AgentClient *client, FrameKind kind, GBytes *frame, GError **error)
{
    if (!client->submission->job || (kind != FRAME_ARTIFACTS && kind != FRAME_WORKSPACE))
        return frame_fail_invalid(error);
    g_autofree char *archive = archive_for(client->submission->job, kind);
    return frame_append_to(frame, archive, error);
}

static void append_bytes(const char *data, gsize length, gpointer text)
{
    g_string_append_len(text, data, (gssize)length);
}

/* Moves the text to the end of the cell's log. */
static gboolean save_log(const AgentClient *client, GString *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
    g_string_truncate(text, 0);
    return !log_of(client) || frame_append_to(bytes, log_of(client), error);
}

/* Returns the contents of the node's RESULT or ERROR frame. The password of this machine's proxy is masked
 * here, because the node is not told it, and a step there may print a file in which `fetch` left it. */
static json_t *receive_result(const AgentClient *client, ProtocolStream *stream, FrameKind *kind,
                              GError **error)
{
    g_auto(GStrv) passwords = proxy_variables_secrets(NULL);
    g_autoptr(GString) masked = g_string_new(NULL);
    g_autoptr(SecretMask) mask = secret_mask_new(passwords, append_bytes, masked);
    for (;;) {
        g_autoptr(GBytes) frame = protocol_receive(stream, kind, error);
        if (!frame)
            return NULL;
        if (*kind == FRAME_LOG)
            secret_mask_feed(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), mask);
        else
            secret_mask_flush(mask);
        if (!save_log(client, masked, error))
            return NULL;
        if (*kind == FRAME_RESULT || *kind == FRAME_ERROR) {
            json_t *report = frame_to_json(frame, error);
            packed_tests_mask_answer(passwords, report);
            return report;
        }
        if (*kind != FRAME_LOG && !save_archive_frame(client, *kind, frame, error))
            return NULL;
    }
}

gboolean agent_client_run(AgentClient *client, ProtocolStream *stream, GError **error)
{
    g_autoptr(json_t) hello =
        protocol_await_greeting(stream, error) ? protocol_receive_json(stream, FRAME_HELLO, error) : NULL;
    if (!hello)
        return FALSE;
    client->node = decode_text(hello, "node");
    client->job = decode_text(hello, "job");
    if ((client->node_error = explain_mismatch(client->submission->pool, hello)))
        return TRUE;

    stream->deadline = g_get_monotonic_time() + submission_seconds(client->submission) * G_TIME_SPAN_SECOND;
    stream->silence = client->submission->pool->silence;
    stream->grace = GRACE_SECONDS;
    FrameKind kind, last;
    g_autoptr(json_t) report =
        send_submission(client, stream, error) ? receive_result(client, stream, &kind, error) : NULL;
    if (!report)
        return FALSE;
    protocol_hang_up(stream);
    g_autoptr(GBytes) end_frame = protocol_receive(stream, &last, error);
    if (!end_frame || (last != FRAME_END && !frame_fail_invalid(error)))
        return FALSE;
    if (kind == FRAME_ERROR)
        client->node_error = decode_text(report, "reason");
    else
        client->answer = g_steal_pointer(&report);
    return client->node_error || client->answer || frame_fail_invalid(error);
}

static gboolean unpack_into(const Job *job, FrameKind kind, const char *folder, GError **error)
{
    g_autofree char *archive = archive_for(job, kind);
    return access(archive, F_OK) != 0 || archive_unpack(archive, folder, error);
}

json_t *agent_client_finish(AgentClient *client)
{
    const Submission *submission = client->submission;
    const Job *job = submission->job;
    if (client->node_error)
        return agent_client_fail(client, NEXT_RETRY_ON_OTHER_NODE, "node %s of pool %s cannot do the job: %s",
                                 client->node, submission->pool->name, client->node_error);
    /* Someone on the node stopped the job's own process, and no other process. */
    if (g_strcmp0(peek_text(json_object_get(client->answer, "outcome"), "state"),
                  CELL_STATE_NAMES[CELL_CANCELLED]) == 0 &&
        !supervise_is_cancelled())
        return agent_client_fail(client, NEXT_RETRY_ON_OTHER_NODE, "the job was stopped on node %s",
                                 client->node);

    g_autoptr(GError) error = NULL;
    if (job && job->kind == JOB_BUILD && log_of(client) &&
        (!unpack_into(job, FRAME_ARTIFACTS, job->artifacts, &error) ||
         !artifacts_sync(job->artifacts, &error) ||
         !unpack_into(job, FRAME_WORKSPACE, job->workspace, &error)))
        return agent_client_fail(client, NEXT_NOTHING, "what node %s built could not be kept: %s",
                                 client->node, error->message);
    if (job)
        gpu_result_cache_store(job, json_object_get(client->answer, "gpu_record"));
    json_object_del(client->answer, "gpu_record");
    json_object_set_new(client->answer, "node", encode_text(client->node));
    return json_incref(client->answer);
}

json_t *agent_client_fail(const AgentClient *client, NextAction next_action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    gboolean stopped = supervise_is_cancelled();
    g_auto(JobResult) result;
    job_result_from_json(&result, client->submission->job ? client->submission->job->gpu.built : NULL);
    outcome_set_state(&result.outcome, stopped ? CELL_CANCELLED : CELL_ERROR, "%s",
                      stopped ? "stopped" : reason);
    result.next_action = stopped ? NEXT_NOTHING : next_action;
    g_autoptr(JobLog) log = job_log_open(log_of(client), G_MAXINT64, NULL);
    if (log)
        job_log_note(log, "%s", result.outcome.reason);
    json_t *answer = job_result_to_json(&result);
    json_object_set_new(answer, "node", encode_text(client->node));
    return answer;
}
