#include "runners/system/worker.h"

#include "matrix/model/error.h"
#include "runners/system/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define GRACE_SECONDS 60
/* After this long with no worker, the fork server ends, which frees its memory. */
#define IDLE_SECONDS 60

struct Worker {
    guint number;
    int answer; /* a file in memory, or -1 */
    GError *error;
    guint timer;
    gboolean stopping;
    WorkerDone done;
    gpointer context;
};

static struct {
    int socket; /* -1 while there is no fork server */
    guint watch, idle_timer;
    GHashTable *workers; /* by number */
    guint last_number;
    int inherited_fd;
} fork_server = {.socket = -1, .inherited_fd = -1};

void worker_inherit_fd(int descriptor)
{
    fork_server.inherited_fd = descriptor;
}

static void close_fork_server(void)
{
    g_clear_handle_id(&fork_server.watch, g_source_remove);
    g_clear_handle_id(&fork_server.idle_timer, g_source_remove);
    close(fork_server.socket);
    fork_server.socket = -1;
}

static gboolean on_idle(G_GNUC_UNUSED gpointer context)
{
    close_fork_server();
    return G_SOURCE_REMOVE;
}

static void finish(Worker *worker, const json_t *answer)
{
    g_clear_handle_id(&worker->timer, g_source_remove);
    close(worker->answer);
    worker->done(answer, answer ? NULL : worker->error, worker->context);
    g_clear_error(&worker->error);
    g_free(worker);
}

static void finish_with_status(Worker *worker, int wait_status)
{
    g_autoptr(GMappedFile) output = g_mapped_file_new_from_fd(worker->answer, FALSE, NULL);
    g_autoptr(json_t) answer =
        output ? json_loadb(g_mapped_file_get_contents(output), g_mapped_file_get_length(output), 0, NULL)
               : NULL;
    if (!answer && !worker->error) {
        g_autoptr(GError) status = NULL;
        g_spawn_check_wait_status(wait_status, &status);
        heddle_fail(&worker->error, HEDDLE_ERROR_INTERNAL, "Heddle's worker ended with no result (%s)",
                    status ? status->message : "status 0");
    }
    finish(worker, answer);
}

/* The workers got a SIGTERM when the fork server ended, and have all exited. */
static void on_fork_server_lost(void)
{
    close_fork_server();
    g_autoptr(GList) orphans = g_hash_table_get_values(fork_server.workers);
    g_hash_table_remove_all(fork_server.workers);
    for (GList *orphan = orphans; orphan; orphan = orphan->next)
        finish_with_status(orphan->data, SIGTERM);
}

static gboolean on_message(int socket, G_GNUC_UNUSED GIOCondition condition, G_GNUC_UNUSED gpointer context)
{
    ForkServerMessage message;
    gpointer worker;
    if (recv(socket, &message, sizeof message, 0) != sizeof message)
        on_fork_server_lost();
    else if (g_hash_table_steal_extended(fork_server.workers, GUINT_TO_POINTER(message.worker), NULL,
                                         &worker))
        finish_with_status(worker, message.status);
    if (fork_server.socket >= 0 && !fork_server.idle_timer && g_hash_table_size(fork_server.workers) == 0)
        fork_server.idle_timer = g_timeout_add_seconds(IDLE_SECONDS, on_idle, NULL);
    return G_SOURCE_CONTINUE;
}

static void leave_session(G_GNUC_UNUSED gpointer context)
{
    setsid();
}

static gboolean fail_to_start(GError **error)
{
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot start Heddle's worker: %s",
                       g_strerror(errno));
}

static gboolean open_fork_server(GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(error);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
    g_subprocess_launcher_set_child_setup(launcher, leave_session, NULL, NULL);
    g_subprocess_launcher_take_stdin_fd(launcher, ends[1]);
    if (fork_server.inherited_fd >= 0)
        g_subprocess_launcher_take_fd(launcher, fcntl(fork_server.inherited_fd, F_DUPFD_CLOEXEC, 0),
                                      STDERR_FILENO + 1);
    /* /proc/self/exe is the running program, even if an upgrade has replaced its file. */
    g_autoptr(GSubprocess) process =
        g_subprocess_launcher_spawn(launcher, error, "/proc/self/exe", ROLE_FORK_SERVER, NULL);
    if (!process) {
        close(ends[0]);
        return FALSE;
    }
    if (!fork_server.workers)
        fork_server.workers = g_hash_table_new(NULL, NULL);
    fork_server.socket = ends[0];
    fork_server.watch = g_unix_fd_add(fork_server.socket, G_IO_IN | G_IO_HUP, on_message, NULL);
    return TRUE;
}

static gboolean request_start(Worker *worker, const char *role, const json_t *request)
{
    if (fork_server.socket < 0 && !open_fork_server(&worker->error))
        return FALSE;
    ForkServerMessage message = {.worker = worker->number};
    g_strlcpy(message.role, role, sizeof message.role);
    g_autofree char *text = encode_document(request);
    int files[] = {memfd_create("request", MFD_CLOEXEC),
                   worker->answer = memfd_create("answer", MFD_CLOEXEC)};
    gboolean sent = (pwrite(files[0], text, strlen(text), 0) == (gssize)strlen(text) &&
                     fork_server_send(fork_server.socket, &message, files)) ||
                    fail_to_start(&worker->error);
    close(files[0]);
    return sent;
}

static void send_signal(const Worker *worker, int number)
{
    if (fork_server.socket >= 0)
        fork_server_send(fork_server.socket, &(ForkServerMessage){.worker = worker->number, .signal = number},
                         NULL);
}

static gboolean on_never_started(gpointer worker)
{
    finish(worker, NULL);
    return G_SOURCE_REMOVE;
}

static gboolean on_timer(gpointer context)
{
    Worker *worker = context;
    worker->timer = 0;
    if (worker->stopping) {
        send_signal(worker, SIGKILL);
    } else {
        heddle_fail(&worker->error, HEDDLE_ERROR_UNAVAILABLE,
                    "it was stopped at the time limit (limits.time in config.yml)");
        worker_stop(worker);
    }
    return G_SOURCE_REMOVE;
}

Worker *worker_start(const char *role, const json_t *request, gint64 seconds, WorkerDone done,
                     gpointer context)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.number = ++fork_server.last_number, .answer = -1, .done = done, .context = context};
    if (!request_start(worker, role, request)) {
        g_idle_add(on_never_started, worker);
        return worker;
    }
    g_hash_table_insert(fork_server.workers, GUINT_TO_POINTER(worker->number), worker);
    g_clear_handle_id(&fork_server.idle_timer, g_source_remove);
    if (seconds > 0)
        worker->timer = g_timeout_add_seconds(MIN(seconds, G_MAXINT / 1000), on_timer, worker);
    return worker;
}

gboolean worker_has_died(const GError *error)
{
    return g_error_matches(error, HEDDLE_ERROR, HEDDLE_ERROR_INTERNAL);
}

void worker_stop(Worker *worker)
{
    if (worker->stopping)
        return;
    worker->stopping = TRUE;
    send_signal(worker, SIGTERM);
    g_clear_handle_id(&worker->timer, g_source_remove);
    worker->timer = g_timeout_add_seconds(GRACE_SECONDS, on_timer, worker);
}

gboolean worker_serve(json_t *(*answer)(const json_t *request), GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) request = json_loadf(stdin, 0, &problem);
    if (!request)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "this role reads JSON: %s", problem.text);
    /* Nothing that the role starts may write into the answer. */
    FILE *output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    g_autoptr(json_t) reply = answer(request);
    json_dumpf(reply, output, JSON_COMPACT);
    fclose(output);
    return TRUE;
}
