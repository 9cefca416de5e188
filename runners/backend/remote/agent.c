#include "runners/backend/remote/agent.h"
#include "runners/sandbox/sandbox_check.h"

#include "matrix/model/error.h"
#include "runners/backend/local/local.h"
#include "runners/backend/remote/archive.h"
#include "runners/backend/remote/localize.h"
#include "runners/backend/remote/log_streamer.h"
#include "runners/gpu/card_check.h"
#include "runners/job/job_log.h"
#include "runners/sandbox/cgroup_limits.h"
#include "runners/sandbox/supervise.h"
#include "runners/toolchain/platform.h"

#include <fcntl.h>
#include <unistd.h>

#define CHECK_EVERY_MS 100

/* The state of one submission on this node. */
typedef struct {
    ProtocolStream stream;
    char *granted; /* the cards, as the cluster names them */
    Submission *submission;
    JobDir *job_dir;
    LogSize before; /* the size of the cell's log on the daemon's machine */
    LogStreamer *streamer;

    Worker *worker; /* while the job runs */
    json_t *answer;
    GError *failure;
} Agent;

static void agent_clear(Agent *agent)
{
    g_free(agent->granted);
    g_clear_pointer(&agent->submission, submission_free);
    g_clear_pointer(&agent->job_dir, job_dir_free);
    json_decref(agent->answer);
    g_clear_error(&agent->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

static gboolean send_hello(ProtocolStream *stream, GError **error)
{
    const char *name = g_getenv("SLURMD_NODENAME");
    g_autoptr(json_t) hello =
        json_pack("{ss ss so so}", "version", HEDDLE_VERSION, "cpu", platform_native()->cpu, "node",
                  encode_text(name ? name : g_get_host_name()), "job", encode_text(g_getenv("SLURM_JOB_ID")));
    return protocol_greet(stream, error) && protocol_send_json(stream, FRAME_HELLO, hello, error);
}

/* Reads all the input even if it cannot be saved, because the daemon reads nothing until it has sent
 * everything. */
static gboolean receive_input(Agent *agent, GError **error)
{
    for (FrameKind kind;;) {
        g_autoptr(GBytes) frame = protocol_receive(&agent->stream, &kind, error);
        if (!frame || kind != FRAME_INPUT)
            return frame && (kind == FRAME_END || frame_fail_invalid(error));
        if (!agent->failure)
            frame_append_to(frame, agent->job_dir->archive, &agent->failure);
    }
}

static void on_job_done(const json_t *answer, const GError *failure, gpointer context)
{
    Agent *agent = context;
    agent->worker = NULL;
    agent->answer = json_incref((json_t *)answer);
    agent->failure = failure ? g_error_copy(failure) : NULL;
}

static gboolean on_check(gpointer context)
{
    Agent *agent = context;
    if (agent->worker && (supervise_is_cancelled() || log_streamer_is_disconnected(agent->streamer)))
        worker_stop(agent->worker);
    return G_SOURCE_CONTINUE;
}

static void run_job(Agent *agent)
{
    agent->worker = local_start(agent->submission->job, on_job_done, agent);
    guint timer = g_timeout_add(CHECK_EVERY_MS, on_check, agent);
    while (agent->worker)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    /* A killed job leaves its steps running, and not every cluster ends them. */
    process_tree_kill_all();
    cgroup_sweep();
}

static void run_gpu_job(Agent *agent)
{
    const Job *job = agent->submission->job;
    g_autoptr(GpuInventory) gpu_inventory = localize_find_cards(agent->job_dir, agent->granted);
    g_autofree char *skip_reason = NULL;
    if (!localize_cards(agent->submission, gpu_inventory, &skip_reason, &agent->failure))
        return;
    if (skip_reason) {
        g_auto(JobResult) result;
        job_result_from_json(&result, job->gpu.built);
        result.next_line = agent->before.lines + 1;
        job_result_skip_gpu_test(&result, job, skip_reason);
        agent->answer = job_result_to_json(&result);
        return;
    }
    run_job(agent);
    if (job_result_peek_next_action(agent->answer) == NEXT_GPU_TEST)
        heddle_fail(&agent->failure, HEDDLE_ERROR_UNAVAILABLE,
                    "another program has the card that was granted");
}

static void run_node_check(Agent *agent)
{
    gboolean exact = FALSE;
    const char *memory = cgroup_limits_describe(&exact);
    g_autoptr(GError) sandbox = NULL;
    sandbox_check(&sandbox);
    const char *shared = agent->submission->pool->toolchains;
    agent->answer = json_pack("{so so so sb}", "folder", encode_text(agent->job_dir->home), "memory",
                              encode_text(memory), "sandbox", encode_text(sandbox ? sandbox->message : NULL),
                              "toolchains", !shared || access(shared, R_OK | X_OK) == 0);
    const char *cache = agent->submission->pool->cache;
    g_autoptr(GError) cache_error = NULL;
    g_autofree char *caches = cache ? job_dir_open_shared_cache(cache, &cache_error) : NULL;
    if (cache && !caches)
        json_object_set_new(agent->answer, "cache", encode_text(cache_error->message));
    if (agent->submission->cards == 0)
        return;
    g_autoptr(GpuInventory) gpu_inventory = localize_find_cards(agent->job_dir, agent->granted);
    if (!localize_check_cards(agent->submission, gpu_inventory, &agent->failure))
        return;
    json_object_set_new(agent->answer, "cards", gpu_inventory_to_json(gpu_inventory));
    g_auto(CardCheck) check =
        card_check_run(gpu_inventory->cards->pdata[0], &agent->submission->sandbox, agent->job_dir->home);
    json_object_set_new(agent->answer, "card_check", card_check_to_json(&check));
}

static char *archive_of(const char *folder)
{
    return g_strconcat(folder, ".archive", NULL);
}

static void pack(Agent *agent, const char *folder)
{
    g_autofree char *archive = archive_of(folder);
    if (!agent->failure && g_file_test(folder, G_FILE_TEST_IS_DIR))
        archive_pack(folder, archive, &agent->failure);
}

/* Sets `answer` or `failure`. */
static void run_submission(Agent *agent)
{
    const Job *job = agent->submission->job;
    if (!job) {
        run_node_check(agent);
        return;
    }
    if (!localize_job(agent->submission, agent->job_dir, &agent->failure))
        return;
    (job->kind == JOB_GPU_TEST ? run_gpu_job : run_job)(agent);
    pack(agent, agent->job_dir->artifacts);
    if (job_result_peek_next_action(agent->answer) == NEXT_GPU_TEST)
        pack(agent, agent->job_dir->workspace);
}

static gboolean send_archive(Agent *agent, FrameKind kind, const char *folder, GError **error)
{
    g_autofree char *archive = archive_of(folder);
    return access(archive, F_OK) != 0 ||
           protocol_send_file(&agent->stream, kind, archive, &(gint64){0}, error);
}

static gboolean send_result(Agent *agent, GError **error)
{
    if (agent->failure) {
        g_autoptr(json_t) node_error = json_pack("{so}", "reason", encode_text(agent->failure->message));
        return protocol_send_json(&agent->stream, FRAME_ERROR, node_error, error);
    }
    return send_archive(agent, FRAME_ARTIFACTS, agent->job_dir->artifacts, error) &&
           send_archive(agent, FRAME_WORKSPACE, agent->job_dir->workspace, error) &&
           protocol_send_json(&agent->stream, FRAME_RESULT, agent->answer, error);
}

/* When a cluster ends a job, it signals all the job's processes. A step that died of that signal may look
 * like a failure of the project. So the agent confirms its result only after the daemon has hung up. By then
 * this process has had its signal too, and in that case the stream sends nothing more. */
static gboolean confirm_result(Agent *agent, GError **error)
{
    FrameKind kind;
    g_autoptr(GBytes) unexpected = protocol_receive(&agent->stream, &kind, NULL);
    return unexpected ? frame_fail_invalid(error) : protocol_send(&agent->stream, FRAME_END, NULL, 0, error);
}

static void set_variables(GStrv variables)
{
    for (; *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        g_setenv(parts[0], parts[1], TRUE);
    }
}

gboolean agent_serve(GError **error)
{
    supervise_prepare();
    cgroup_prepare();
    /* No program that the agent starts may read or write the protocol stream. */
    g_auto(Agent) agent = {
        .stream = {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                   G_MAXINT64},
        .granted = g_strdup(g_getenv("CUDA_VISIBLE_DEVICES")),
    };
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    g_autoptr(json_t) request = send_hello(&agent.stream, error)
                                    ? protocol_receive_json(&agent.stream, FRAME_SUBMISSION, error)
                                    : NULL;
    if (!request)
        return FALSE;
    agent.submission = submission_from_json(request);
    set_variables(agent.submission->pool->environment);
    agent.job_dir = job_dir_new(agent.submission->pool->folder, &agent.failure);
    /* conda needs a home for its own files, and the user's home may not be mounted here. */
    if (agent.job_dir)
        g_setenv("HOME", agent.job_dir->home, FALSE);
    if (!receive_input(&agent, error))
        return FALSE;

    agent.before = (LogSize){decode_integer(request, "log_bytes"), decode_integer(request, "log_lines")};
    if (!agent.failure && job_log_make_placeholder(agent.job_dir->log, agent.before, &agent.failure)) {
        agent.streamer = log_streamer_start(&agent.stream, agent.job_dir->log, agent.before.bytes);
        run_submission(&agent);
        if (!log_streamer_finish(agent.streamer, error))
            return FALSE;
    }
    return send_result(&agent, error) && confirm_result(&agent, error);
}
