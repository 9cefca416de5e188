#include "runners/node/node.h"
#include "runners/sandbox/check.h"

#include "matrix/model/error.h"
#include "runners/gpu/card_check.h"
#include "runners/job/log.h"
#include "runners/local/local.h"
#include "runners/node/parcel.h"
#include "runners/node/pump.h"
#include "runners/node/settle.h"
#include "runners/sandbox/caps.h"
#include "runners/sandbox/supervise.h"
#include "runners/toolchain/platform.h"

#include <fcntl.h>
#include <unistd.h>

#define CHECK_EVERY_MS 100

/* One errand on this node. */
typedef struct {
    Wire wire;
    char *granted; /* the cards, as the cluster names them */
    Errand *errand;
    Room *room;
    LogSize before; /* the cell's log, on the daemon's machine */
    Pump *pump;

    Child *child; /* while the job runs */
    json_t *answer;
    GError *failure;
} Stay;

static void stay_clear(Stay *stay)
{
    g_free(stay->granted);
    g_clear_pointer(&stay->errand, errand_free);
    g_clear_pointer(&stay->room, room_free);
    json_decref(stay->answer);
    g_clear_error(&stay->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stay, stay_clear)

static gboolean say_hello(Wire *wire, GError **error)
{
    const char *name = g_getenv("SLURMD_NODENAME");
    g_autoptr(json_t) hello =
        json_pack("{ss ss so so}", "version", HEDDLE_VERSION, "cpu", platform_native()->cpu, "node",
                  encode_text(name ? name : g_get_host_name()), "job", encode_text(g_getenv("SLURM_JOB_ID")));
    return wire_greet(wire, error) && wire_send_json(wire, FRAME_HELLO, hello, error);
}

/* Reads to the end even with nowhere to put it, since the other side listens only then. */
static gboolean receive_input(Stay *stay, GError **error)
{
    for (FrameKind kind;;) {
        g_autoptr(GBytes) frame = wire_receive(&stay->wire, &kind, error);
        if (!frame || kind != FRAME_INPUT)
            return frame && (kind == FRAME_END || frame_refuse(error));
        if (!stay->failure)
            frame_append_to(frame, stay->room->parcel, &stay->failure);
    }
}

static void on_job_done(const json_t *answer, const GError *failure, gpointer context)
{
    Stay *stay = context;
    stay->child = NULL;
    stay->answer = json_incref((json_t *)answer);
    stay->failure = failure ? g_error_copy(failure) : NULL;
}

static gboolean on_check(gpointer context)
{
    Stay *stay = context;
    if (stay->child && (supervise_is_cancelled() || pump_is_unheard(stay->pump)))
        child_stop(stay->child);
    return G_SOURCE_CONTINUE;
}

static void run_job(Stay *stay)
{
    stay->child = local_start(stay->errand->job, on_job_done, stay);
    guint timer = g_timeout_add(CHECK_EVERY_MS, on_check, stay);
    while (stay->child)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    /* A job that was killed leaves its steps, and not every cluster ends them. */
    processes_kill_all();
    cgroup_sweep();
}

static void run_gpu_job(Stay *stay)
{
    const Job *job = stay->errand->job;
    g_autoptr(Rack) rack = settle_find_cards(stay->room, stay->granted);
    g_autofree char *unfit = NULL;
    if (!settle_cards(stay->errand, rack, &unfit, &stay->failure))
        return;
    if (unfit) {
        g_auto(JobResult) result;
        job_result_from_json(&result, job->gpu.built);
        result.next_line = stay->before.lines + 1;
        job_result_skip_gpu_test(&result, job->log, unfit);
        stay->answer = job_result_to_json(&result);
        return;
    }
    run_job(stay);
    if (job_result_peek_sequel(stay->answer) == SEQUEL_CARDS)
        heddle_fail(&stay->failure, HEDDLE_ERROR_UNAVAILABLE,
                    "another program has the card that was granted");
}

static void run_trial(Stay *stay)
{
    gboolean exact = FALSE;
    const char *memory = caps_describe(&exact);
    g_autoptr(GError) sandbox = NULL;
    sandbox_check(&sandbox);
    const char *shared = stay->errand->pool->toolchains;
    stay->answer = json_pack("{so so so sb}", "folder", encode_text(stay->room->home), "memory",
                             encode_text(memory), "sandbox", encode_text(sandbox ? sandbox->message : NULL),
                             "toolchains", !shared || access(shared, R_OK | X_OK) == 0);
    if (stay->errand->cards == 0)
        return;
    g_autoptr(Rack) rack = settle_find_cards(stay->room, stay->granted);
    if (!settle_check_cards(stay->errand, rack, &stay->failure))
        return;
    json_object_set_new(stay->answer, "rack", rack_to_json(rack));
    g_auto(CardCheck) check = card_check_run(rack->cards->pdata[0], &stay->errand->sandbox, stay->room->home);
    json_object_set_new(stay->answer, "card_check", card_check_to_json(&check));
}

static char *parcel_of(const char *folder)
{
    return g_strconcat(folder, ".parcel", NULL);
}

static void pack(Stay *stay, const char *folder)
{
    g_autofree char *parcel = parcel_of(folder);
    if (!stay->failure && g_file_test(folder, G_FILE_TEST_IS_DIR))
        parcel_pack(folder, parcel, &stay->failure);
}

/* Leaves an answer, or a failure. */
static void work(Stay *stay)
{
    const Job *job = stay->errand->job;
    if (!job) {
        run_trial(stay);
        return;
    }
    if (!settle_job(stay->errand, stay->room, &stay->failure))
        return;
    (job->kind == JOB_GPU_TEST ? run_gpu_job : run_job)(stay);
    pack(stay, stay->room->artifacts);
    if (job_result_peek_sequel(stay->answer) == SEQUEL_CARDS)
        pack(stay, stay->room->workspace);
}

static gboolean send_parcel(Stay *stay, FrameKind kind, const char *folder, GError **error)
{
    g_autofree char *parcel = parcel_of(folder);
    return access(parcel, F_OK) != 0 || wire_send_file(&stay->wire, kind, parcel, &(gint64){0}, error);
}

static gboolean report(Stay *stay, GError **error)
{
    if (stay->failure) {
        g_autoptr(json_t) trouble = json_pack("{so}", "reason", encode_text(stay->failure->message));
        return wire_send_json(&stay->wire, FRAME_TROUBLE, trouble, error);
    }
    return send_parcel(stay, FRAME_ARTIFACTS, stay->room->artifacts, error) &&
           send_parcel(stay, FRAME_WORKSPACE, stay->room->workspace, error) &&
           wire_send_json(&stay->wire, FRAME_RESULT, stay->answer, error);
}

/* A cluster that ends a job signals all its processes, and a step that died of that may look like a failure
 * of the project's. By the time that the other side has hung up, this process has had its signal too, and the
 * wire sends nothing more. */
static gboolean take_leave(Stay *stay, GError **error)
{
    FrameKind kind;
    g_autoptr(GBytes) unexpected = wire_receive(&stay->wire, &kind, NULL);
    return unexpected ? frame_refuse(error) : wire_send(&stay->wire, FRAME_END, NULL, 0, error);
}

static void set_variables(GStrv variables)
{
    for (; *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        g_setenv(parts[0], parts[1], TRUE);
    }
}

gboolean node_serve(GError **error)
{
    supervise_prepare();
    cgroup_prepare();
    /* Nothing that this role starts may read or write the wire. */
    g_auto(Stay) stay = {
        .wire = {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                 G_MAXINT64},
        .granted = g_strdup(g_getenv("CUDA_VISIBLE_DEVICES")),
    };
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    g_autoptr(json_t) request =
        say_hello(&stay.wire, error) ? wire_receive_json(&stay.wire, FRAME_ERRAND, error) : NULL;
    if (!request)
        return FALSE;
    stay.errand = errand_from_json(request);
    set_variables(stay.errand->pool->environment);
    stay.room = room_new(stay.errand->pool->folder, &stay.failure);
    /* For conda's own files: the user's home may not be mounted here. */
    if (stay.room)
        g_setenv("HOME", stay.room->home, FALSE);
    if (!receive_input(&stay, error))
        return FALSE;

    stay.before = (LogSize){decode_integer(request, "log_bytes"), decode_integer(request, "log_lines")};
    if (!stay.failure && job_log_make_stand_in(stay.room->log, stay.before, &stay.failure)) {
        stay.pump = pump_start(&stay.wire, stay.room->log, stay.before.bytes);
        work(&stay);
        if (!pump_finish(stay.pump, error))
            return FALSE;
    }
    return report(&stay, error) && take_leave(&stay, error);
}
