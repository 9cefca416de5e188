#include "runners/backend/slurm/srun.h"

#include "matrix/model/error.h"
#include "runners/backend/remote/agent.h"
#include "runners/backend/remote/agent_client.h"
#include "runners/backend/slurm/client.h"
#include "runners/sandbox/supervise.h"

#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define NODE_PATH "PATH=/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
#define EXIT_SECONDS 5
#define RESUBMIT_MS 3000
#define TICK_MS 10
#define MAX_STDERR_BYTES 4096
/* Errors of srun after which submitting again may help. */
#define TRANSIENT_ERRORS                                                                                    \
    "Unable to contact slurm controller|Socket timed out|Zero Bytes were|Communication connection failure|" \
    "backup controller in standby|Unable to confirm allocation|temporarily|Max.*Submit"

typedef struct {
    GPid pid; /* 0 once it has ended */
    int stderr_file;
    ProtocolStream stream;
} Srun;

G_GNUC_PRINTF(2, 3) static void add_word(GStrvBuilder *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(line, word);
}

static void add_option(GStrvBuilder *line, const char *name, const char *value)
{
    if (value && *value)
        add_word(line, "--%s=%s", name, value);
}

/* The options of srun that say what a node must have. */
static GStrv describe_needs(const Submission *submission)
{
    const Pool *pool = submission->pool;
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    add_option(line, "partition", pool->partition);
    add_option(line, "account", pool->account);
    add_option(line, "qos", pool->qos);
    add_option(line, "constraint", pool->constraint);
    add_word(line, "--cpus-per-task=%d", pool->cores);
    add_word(line, "--mem=%" G_GINT64_FORMAT "M", (submission_bytes(submission) + (1 << 20) - 1) >> 20);
    add_word(line, "--time=%" G_GINT64_FORMAT, (submission_seconds(submission) + 59) / 60);
    if (submission->cards > 0 && pool->card.gres)
        add_word(line, "--gres=gpu:%s:%d", pool->card.gres, submission->cards);
    else if (submission->cards > 0)
        add_word(line, "--gres=gpu:%d", submission->cards);
    return g_strv_builder_end(line);
}

static GStrv make_command(const Submission *submission, const char *name, gboolean exclude_nodes)
{
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    g_strv_builder_add_many(line, "srun", "--nodes=1", "--ntasks=1", "--export=NONE", "--propagate=NONE",
                            "--chdir=/", "--mpi=none", "--unbuffered", "--quiet", NULL);
    add_option(line, "job-name", name);
    g_auto(GStrv) needs = describe_needs(submission);
    g_strv_builder_addv(line, (const char **)needs);
    g_autofree char *avoided = exclude_nodes ? g_strjoinv(",", submission->avoid) : NULL;
    add_option(line, "exclude", avoided);
    g_strv_builder_add_many(line, "/usr/bin/env", NODE_PATH, submission->pool->program, ROLE_NODE, NULL);
    return g_strv_builder_end(line);
}

static void set_up_srun(G_GNUC_UNUSED gpointer context)
{
    /* A signal to our process group would make srun kill the job, which then could not clean up. */
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static gboolean srun_start(Srun *srun, GStrv command, gint64 deadline, GError **error)
{
    g_auto(GStrv) environment = slurm_environment();
    *srun = (Srun){.stderr_file = memfd_create("srun", MFD_CLOEXEC), .stream = {.deadline = deadline}};
    if (!g_spawn_async_with_pipes_and_fds("/", (const char *const *)command, (const char *const *)environment,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, set_up_srun, NULL,
                                          -1, -1, srun->stderr_file, NULL, NULL, 0, &srun->pid,
                                          &srun->stream.out, &srun->stream.in, NULL, error))
        return FALSE;
    return g_unix_set_fd_nonblocking(srun->stream.out, TRUE, error);
}

static gboolean srun_await_end(Srun *srun)
{
    for (int waited = 0; srun->pid && waited < EXIT_SECONDS * 1000; waited += TICK_MS) {
        if (waitpid(srun->pid, NULL, WNOHANG) != 0)
            srun->pid = 0;
        else
            g_usleep(TICK_MS * G_TIME_SPAN_MILLISECOND);
    }
    return !srun->pid;
}

/* Returns the errors that srun printed. If the job outlives srun, the back end's next poll cancels the
 * job. */
static char *srun_finish(Srun *srun)
{
    protocol_hang_up(&srun->stream);
    char printed[MAX_STDERR_BYTES + 1] = "";
    off_t size = lseek(srun->stderr_file, 0, SEEK_END);
    if (pread(srun->stderr_file, printed, MAX_STDERR_BYTES, MAX(0, size - MAX_STDERR_BYTES)) < 0)
        g_debug("what srun said is lost");
    if (srun->pid && kill(srun->pid, SIGTERM) == 0 && !srun_await_end(srun) && kill(srun->pid, SIGKILL) == 0)
        srun_await_end(srun);
    close(srun->stream.in);
    close(srun->stderr_file);
    return slurm_error_text(printed);
}

static void pause_for(int milliseconds)
{
    for (int waited = 0; waited < milliseconds && !supervise_is_cancelled(); waited += TICK_MS)
        g_usleep(TICK_MS * G_TIME_SPAN_MILLISECOND);
}

/* Slurm does not show how a job ended while the job is COMPLETING, so this waits. */
static SlurmJob *find_final_state(const char *name)
{
    for (int tries = 1; !supervise_is_cancelled(); tries++) {
        SlurmJob *job = slurm_find(name);
        if (!job || !g_str_equal(job->state, "COMPLETING") || tries == EXIT_SECONDS)
            return job;
        slurm_job_free(job);
        pause_for(1000);
    }
    return NULL;
}

/* What is known about a job that gave no result. */
typedef struct {
    const GError *error;
    const SlurmJob *job; /* NULL if Slurm knows none, or cannot be asked */
    const char *error_text;
} SrunFailure;

static json_t *explain_loss(const AgentClient *client, const SrunFailure *failure)
{
    const char *pool = client->submission->pool->name;
    g_autofree char *state =
        failure->job ? g_strdup_printf(", and Slurm has job %s as %s", failure->job->id, failure->job->state)
                     : NULL;
    return agent_client_fail(client, NEXT_RETRY_ON_OTHER_NODE,
                             "the job on node %s of pool %s was lost: %s%s%s%s%s", client->node, pool,
                             failure->error->message, state ? state : "", *failure->error_text ? " (" : "",
                             failure->error_text, *failure->error_text ? ")" : "");
}

/* Returns the worker's answer, or NULL if the job should be submitted again. */
static json_t *explain(AgentClient *client, const SrunFailure *failure, gboolean *exclude_nodes)
{
    const Pool *pool = client->submission->pool;
    gboolean timed_out = g_error_matches(failure->error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
    if (!client->node && !timed_out &&
        g_regex_match_simple(TRANSIENT_ERRORS, failure->error_text, G_REGEX_RAW, 0)) {
        pause_for(RESUBMIT_MS);
        return NULL;
    }
    if (!client->node && failure->job && *failure->job->node)
        client->node = g_strdup(failure->job->node);
    if (failure->job && g_str_equal(failure->job->state, "CANCELLED"))
        return agent_client_fail(client, NEXT_NOTHING, "someone cancelled Slurm's job %s", failure->job->id);
    if (client->node)
        return explain_loss(client, failure);
    if (timed_out)
        return agent_client_fail(client, NEXT_RETRY_IN_OTHER_POOL,
                                 "pool %s gave no node within its `wait` of %" G_GINT64_FORMAT " s: %s",
                                 pool->name, pool->wait,
                                 failure->job ? failure->job->reason : "Slurm has not taken the job");
    /* The pool may have only the excluded nodes, so try again without excluding them. */
    if (*exclude_nodes) {
        *exclude_nodes = FALSE;
        return NULL;
    }
    g_auto(GStrv) needs = describe_needs(client->submission);
    g_autofree char *asked = g_strjoinv(" ", needs);
    return agent_client_fail(client, NEXT_RETRY_IN_OTHER_POOL, "Slurm refused the job of pool %s (%s): %s",
                             pool->name, asked, failure->error_text);
}

static json_t *submit(AgentClient *client, const char *name, gint64 deadline, gboolean *exclude_nodes)
{
    if (supervise_is_cancelled())
        return agent_client_fail(client, NEXT_NOTHING, "stopped");
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) command = make_command(client->submission, name, *exclude_nodes);
    Srun srun;
    if (!srun_start(&srun, command, deadline, &error))
        return agent_client_fail(client, NEXT_RETRY_IN_OTHER_POOL, "pool %s needs Slurm's client: %s",
                                 client->submission->pool->name, error->message);
    if (agent_client_run(client, &srun.stream, &error)) {
        protocol_hang_up(&srun.stream);
        srun_await_end(&srun);
        g_free(srun_finish(&srun));
        return agent_client_finish(client);
    }
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CLOSED))
        srun_await_end(&srun);
    /* Ask Slurm first, because ending srun makes any job CANCELLED. */
    g_autoptr(SlurmJob) job = find_final_state(name);
    g_autofree char *error_text = srun_finish(&srun);
    return explain(client, &(SrunFailure){error, job, error_text}, exclude_nodes);
}

json_t *srun_answer(const json_t *request)
{
    supervise_prepare();
    g_autoptr(Submission) submission = submission_from_json(request);
    g_autoptr(GError) error = NULL;
    g_auto(AgentClient) client;
    if (!agent_client_init(&client, submission, &error))
        return agent_client_fail(&client, NEXT_NOTHING, "the job could not be packed for a node: %s",
                                 error->message);
    gint64 deadline = g_get_monotonic_time() + submission->pool->wait * G_TIME_SPAN_SECOND;
    gboolean exclude_nodes = *submission->avoid != NULL;
    json_t *answer = NULL;
    while (!answer)
        answer = submit(&client, peek_text(request, "name"), deadline, &exclude_nodes);
    return answer;
}
