/* heddle serve */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/daemon_log.h"
#include "daemon/cli/home_lock.h"
#include "daemon/cli/run_args.h"
#include "daemon/forge/poller.h"
#include "daemon/http/event_streams.h"
#include "daemon/http/server.h"
#include "daemon/http/session.h"
#include "daemon/store/builds.h"

#include <glib-unix.h>
#include <stdio.h>

typedef struct {
    ServerContext shared;
    GMainLoop *loop;
    guint drain_timer;
} Daemon;

static gboolean write_private_line(const char *path, const char *text, GError **error)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* Returns the admin token's secret. */
static char *set_up_admin_token(Store *store, const char *home, GError **error)
{
    g_autofree char *path = g_build_filename(home, ADMIN_TOKEN_FILE, NULL);
    g_autofree char *secret = NULL;
    if (!g_file_get_contents(path, &secret, NULL, NULL) || !*g_strstrip(secret)) {
        g_free(secret);
        secret = token_make_secret();
        if (!write_private_line(path, secret, error))
            return NULL;
    }
    return store_set_admin_token(store, secret, error) ? g_steal_pointer(&secret) : NULL;
}

static void log_build(Store *store, gint64 id)
{
    g_autoptr(Build) build = store_find_build(store, id, VISIBILITY_ALL, NULL);
    if (build)
        g_message("build %" G_GINT64_FORMAT " of %s at %s: %s%s%s", id, build->project,
                  build->ref ? build->ref : "its default branch", BUILD_STATE_NAMES[build->state],
                  build->reason ? ", " : "", build->reason ? build->reason : "");
}

static void on_change(const SchedulerChange *change, gpointer context)
{
    const Daemon *daemon = context;
    /* The end of one build may have queued a bisect's next. */
    if (change->kind == CHANGE_BUILD_FINISHED)
        scheduler_wake(daemon->shared.scheduler);
    if (!change->cell)
        outbox_sender_wake(daemon->shared.outbox_sender);
    if (change->kind == CHANGE_PAUSED)
        g_warning("the queue is paused, and will go on by itself: %s", change->error->message);
    else if (change->kind == CHANGE_RESUMED)
        g_message("the disk has room again, and the queue goes on");
    else if (change->kind == CHANGE_BUILD_STARTED || change->kind == CHANGE_BUILD_FINISHED)
        log_build(daemon->shared.store, change->build);
    else if (change->kind == CHANGE_DRAINED)
        g_main_loop_quit(daemon->loop);
}

static gboolean stop_now(gpointer context)
{
    const Daemon *daemon = context;
    g_main_loop_quit(daemon->loop);
    return G_SOURCE_CONTINUE;
}

static gboolean drain(gpointer context)
{
    Daemon *daemon = context;
    if (daemon->drain_timer)
        return stop_now(daemon);
    guint seconds = daemon->shared.config->drain;
    g_message("stopping once the running cells have ended, or in %u s; a second signal stops them now",
              seconds);
    daemon->drain_timer = g_timeout_add_seconds(seconds, stop_now, daemon);
    scheduler_drain(daemon->shared.scheduler);
    return G_SOURCE_CONTINUE;
}

static void print_banner(const Config *config, const char *url, const char *link)
{
    printf("listening on %s\nthe admin token is in %s/" ADMIN_TOKEN_FILE "\n", url, config->home);
    /* The sign-in link stays out of the journal, which people other than the admin can read. */
    if (daemon_log_is_journal(STDOUT_FILENO))
        puts("`heddle login` prints a link to the dashboard");
    else
        printf("sign in to the dashboard at %s\n", link);
    if (!config->sandbox)
        puts("the sandbox is off: builds can do whatever this user can");
    fflush(stdout);
}

static gboolean serve(const Config *config, const char *address, GError **error)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_autoptr(Store) store = home_lock_open_store(config, error);
    g_autofree char *admin_secret = store ? set_up_admin_token(store, config->home, error) : NULL;
    if (!admin_secret)
        return FALSE;
    g_autoptr(EventStreams) streams = event_streams_new();
    g_autoptr(OutboxSender) outbox_sender = outbox_sender_new(store);
    g_autoptr(ConnectionLimiter) limiter = connection_limiter_new(config->request_time);
    Daemon daemon = {{config, store, NULL, streams, outbox_sender, limiter}, loop, 0};
    g_autoptr(Scheduler) scheduler = daemon.shared.scheduler = scheduler_new(
        &(SchedulerSettings){.config = config, .store = store, .on_change = on_change, .context = &daemon},
        error);
    g_autoptr(Server) server = scheduler ? server_start(&daemon.shared, address, error) : NULL;
    g_autofree char *url_file = g_build_filename(config->home, DAEMON_URL_FILE, NULL);
    g_autofree char *link = server ? session_make_link(store, server_url(server), admin_secret, error) : NULL;
    if (!link || !write_private_line(url_file, server_url(server), error))
        return FALSE;

    outbox_sender_start(outbox_sender, config->public_url ? config->public_url : server_url(server));
    g_autoptr(Poller) poller = poller_new(config, store, scheduler);
    g_unix_signal_add(SIGINT, stop_now, &daemon);
    g_unix_signal_add(SIGTERM, drain, &daemon);
    print_banner(config, server_url(server), link);
    g_main_loop_run(loop);
    g_message("stopping; unfinished builds go on at the next start");
    unlink(url_file);
    event_streams_close(streams);
    return TRUE;
}

ExitStatus command_serve(int argc, char **argv, GError **error)
{
    g_autofree char *address = NULL, *config_file = NULL;
    int slots = SLOTS_UNSET;
    const GOptionEntry options[] = {
        {"listen", 0, 0, G_OPTION_ARG_STRING, &address, "Where to listen; 127.0.0.1:8470 by default",
         "ADDR:PORT"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_file, "In place of config.yml in the home", "FILE"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &slots, "How many cells to build at once", "N"},
        {0},
    };
    Usage usage = {"", "Starts the daemon. Builds that a stop interrupts go on at the next start.", 0, 0,
                   options};
    g_autoptr(Config) config =
        cli_parse(&usage, &argc, &argv, error) ? config_load(config_file, error) : NULL;
    if (!config || !run_args_apply_slots(config, slots, error))
        return EXIT_USAGE;
    daemon_log_open();
    return serve(config, address ? address : config->listen, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}
