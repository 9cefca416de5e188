#include "runners/node/visit.h"

#include "runners/job/artifacts.h"
#include "runners/job/log.h"
#include "runners/node/parcel.h"
#include "runners/sandbox/supervise.h"

#include <unistd.h>

/* For a node to stop its job and tidy up. */
#define GRACE_SECONDS 10

/* A build's cells share that of the seed. The others lie beside the job's workspace. */
static char *parcel_for(const Job *job, FrameKind kind)
{
    if (kind == FRAME_INPUT && job->kind != JOB_GPU_TEST)
        return g_strconcat(job->seed, ".parcel", NULL);
    return g_strconcat(job->workspace, kind == FRAME_ARTIFACTS ? ".artifacts" : "", ".parcel", NULL);
}

static void remove_own_parcels(const Job *job)
{
    static const FrameKind KINDS[] = {FRAME_ARTIFACTS, FRAME_WORKSPACE};
    for (gsize i = 0; job && i < G_N_ELEMENTS(KINDS); i++) {
        g_autofree char *parcel = parcel_for(job, KINDS[i]);
        unlink(parcel);
    }
}

gboolean visit_begin(Visit *visit, const Errand *errand, GError **error)
{
    *visit = (Visit){.errand = errand, .parent = getppid()};
    const Job *job = errand->job;
    if (!job)
        return TRUE;
    remove_own_parcels(job); /* of an attempt that was killed */
    g_autofree char *parcel = parcel_for(job, FRAME_INPUT);
    return job->kind == JOB_GPU_TEST ? parcel_pack(job->workspace, parcel, error)
                                     : parcel_pack_once(job->seed, parcel, error);
}

void visit_clear(Visit *visit)
{
    remove_own_parcels(visit->errand->job);
    g_free(visit->node);
    g_free(visit->job);
    g_free(visit->trouble);
    json_decref(visit->answer);
}

/* NULL for a trial, and once the daemon has died: the next one may be writing there. */
static const char *log_of(const Visit *visit)
{
    return visit->errand->job && getppid() == visit->parent ? visit->errand->job->log : NULL;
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

static gboolean send_errand(const Visit *visit, Wire *wire, GError **error)
{
    const Job *job = visit->errand->job;
    g_autoptr(JobLog) log = job_log_open(log_of(visit), G_MAXINT64, error);
    if (!log)
        return FALSE;
    job_log_note(log, "on node %s of pool %s, as job %s", visit->node, visit->errand->pool->name, visit->job);
    LogSize size = job_log_size(log);
    g_autoptr(json_t) request = errand_to_json(visit->errand);
    json_object_update_new(request, json_pack("{sI sI}", "log_bytes", (json_int_t)size.bytes, "log_lines",
                                              (json_int_t)size.lines));
    g_autofree char *parcel = job ? parcel_for(job, FRAME_INPUT) : NULL;
    return wire_send_json(wire, FRAME_ERRAND, request, error) &&
           (!parcel || wire_send_file(wire, FRAME_INPUT, parcel, &(gint64){0}, error)) &&
           wire_send(wire, FRAME_END, NULL, 0, error);
}

static gboolean keep_frame(const Visit *visit, FrameKind kind, GBytes *frame, GError **error)
{
    if (kind == FRAME_LOG)
        return !log_of(visit) || frame_append_to(frame, log_of(visit), error);
    if (!visit->errand->job || (kind != FRAME_ARTIFACTS && kind != FRAME_WORKSPACE))
        return frame_refuse(error);
    g_autofree char *parcel = parcel_for(visit->errand->job, kind);
    return frame_append_to(frame, parcel, error);
}

/* Returns the node's result, or its trouble. */
static json_t *listen_to(const Visit *visit, Wire *wire, FrameKind *kind, GError **error)
{
    for (;;) {
        g_autoptr(GBytes) frame = wire_receive(wire, kind, error);
        if (frame && (*kind == FRAME_RESULT || *kind == FRAME_TROUBLE))
            return frame_to_json(frame, error);
        if (!frame || !keep_frame(visit, *kind, frame, error))
            return NULL;
    }
}

gboolean visit_conduct(Visit *visit, Wire *wire, GError **error)
{
    g_autoptr(json_t) hello =
        wire_await_greeting(wire, error) ? wire_receive_json(wire, FRAME_HELLO, error) : NULL;
    if (!hello)
        return FALSE;
    visit->node = decode_text(hello, "node");
    visit->job = decode_text(hello, "job");
    if ((visit->trouble = explain_mismatch(visit->errand->pool, hello)))
        return TRUE;

    wire->deadline = g_get_monotonic_time() + errand_seconds(visit->errand) * G_TIME_SPAN_SECOND;
    wire->silence = visit->errand->pool->silence;
    wire->grace = GRACE_SECONDS;
    FrameKind kind, last;
    g_autoptr(json_t) report = send_errand(visit, wire, error) ? listen_to(visit, wire, &kind, error) : NULL;
    if (!report)
        return FALSE;
    wire_hang_up(wire);
    g_autoptr(GBytes) farewell = wire_receive(wire, &last, error);
    if (!farewell || (last != FRAME_END && !frame_refuse(error)))
        return FALSE;
    if (kind == FRAME_TROUBLE)
        visit->trouble = decode_text(report, "reason");
    else
        visit->answer = g_steal_pointer(&report);
    return visit->trouble || visit->answer || frame_refuse(error);
}

static gboolean unpack_into(const Job *job, FrameKind kind, const char *folder, GError **error)
{
    g_autofree char *parcel = parcel_for(job, kind);
    return access(parcel, F_OK) != 0 || parcel_unpack(parcel, folder, error);
}

json_t *visit_conclude(Visit *visit)
{
    const Errand *errand = visit->errand;
    const Job *job = errand->job;
    if (visit->trouble)
        return visit_fail(visit, SEQUEL_OTHER_NODE, "node %s of pool %s cannot do the job: %s", visit->node,
                          errand->pool->name, visit->trouble);
    /* Someone there stopped the job's own process, and no other. */
    if (g_strcmp0(peek_text(json_object_get(visit->answer, "outcome"), "state"),
                  CELL_STATE_NAMES[CELL_CANCELLED]) == 0 &&
        !supervise_is_cancelled())
        return visit_fail(visit, SEQUEL_OTHER_NODE, "the job was stopped on node %s", visit->node);

    g_autoptr(GError) error = NULL;
    if (job && job->kind == JOB_BUILD && log_of(visit) &&
        (!unpack_into(job, FRAME_ARTIFACTS, job->artifacts, &error) ||
         !artifacts_sync(job->artifacts, &error) ||
         !unpack_into(job, FRAME_WORKSPACE, job->workspace, &error)))
        return visit_fail(visit, SEQUEL_NONE, "what node %s built could not be kept: %s", visit->node,
                          error->message);
    json_object_set_new(visit->answer, "node", encode_text(visit->node));
    return json_incref(visit->answer);
}

json_t *visit_fail(const Visit *visit, Sequel sequel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    gboolean stopped = supervise_is_cancelled();
    g_auto(JobResult) result;
    job_result_from_json(&result, visit->errand->job ? visit->errand->job->gpu.built : NULL);
    outcome_conclude(&result.outcome, stopped ? CELL_CANCELLED : CELL_ERROR, "%s",
                     stopped ? "stopped" : reason);
    result.sequel = stopped ? SEQUEL_NONE : sequel;
    g_autoptr(JobLog) log = job_log_open(log_of(visit), G_MAXINT64, NULL);
    if (log)
        job_log_note(log, "%s", result.outcome.reason);
    json_t *answer = job_result_to_json(&result);
    json_object_set_new(answer, "node", encode_text(visit->node));
    return answer;
}
