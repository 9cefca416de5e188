/* Picks the command. */
#include "daemon/cli/commands.h"
#include "matrix/triage/triage.h"
#include "runners/checkout/ref_listing.h"
#include "runners/sandbox/syscall_filter.h"
#include "runners/system/fork_server.h"
#include "runners/system/worker.h"

#include <errno.h>
#include <gio/gio.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

static const struct {
    const char *name;
    Command *run;
    const char *summary; /* NULL for a hidden command, which Heddle itself or a shell starts */
} COMMANDS[] = {
    {"run", command_run, "Build a project's matrix here, with no daemon"},
    {"plan", command_plan, "List the cells, and why any cannot be built"},
    {"init", command_init, "Write a first recipe"},
    {"doctor", command_doctor, "Check this machine, with a fix for each problem"},
    {"explain", command_explain, "Find the failures in a log or a bug report"},
    {"reproduce", command_reproduce, "Build a cell again from its manifest"},
    {"kernels", command_kernels, "List what each kernel costs, or print budgets that they meet"},
    {"toolchain", command_toolchain, "List, add, install, remove or lock toolchains"},
    {"serve", command_serve, "Start the daemon"},
    {"project", command_project, "List, add or remove the daemon's projects"},
    {"forge", command_forge, "Set up a project's webhook, statuses and polling, and see what they did"},
    {"approve", command_approve, "Let the build of a fork's pull request run"},
    {"secret", command_secret, "List, set or remove a project's secrets"},
    {"notify", command_notify, "List, add or remove who is told of regressions"},
    {"token", command_token, "List, create or revoke the daemon's tokens"},
    {"trigger", command_trigger, "Ask the daemon for a build"},
    {"cancel", command_cancel, "Stop one of the daemon's builds"},
    {"rerun", command_rerun, "Build one of them again, or some of its cells"},
    {"regressions", command_regressions, "List what used to pass and now fails"},
    {"accept", command_accept, "Accept a performance regression"},
    {"compare", command_compare, "Say what a build broke and fixed"},
    {"bisect", command_bisect, "Find the commit, or the toolchain, that broke it"},
    {"signature", command_signature, "Show a signature's history, or annotate or mute it"},
    {"search", command_search, "Search the failures of the daemon's builds"},
    {"support", command_support, "Print what a branch or tag is known to work with"},
    {"reclassify", command_reclassify, "Triage the daemon's stored logs again"},
    {"gpu", command_gpu, "List the daemon's cards, or release one from quarantine"},
    {"login", command_login, "Print a link that signs a browser in to the dashboard"},
    {"backup", command_backup, "Copy the daemon's home, even while it builds"},
    {"_complete", command_complete_role, NULL},
    {"_gpu", command_gpu_role, NULL},
    {"_card_check", command_card_check_role, NULL},
    {"_image_search", command_image_search_role, NULL},
    {"_image_setup", command_image_setup_role, NULL},
    {"_prepare", command_prepare_role, NULL},
    {"_check_paths", command_check_paths_role, NULL},
    {"_ref_listing", command_ref_listing_role, NULL},
    {"_job", command_job_role, NULL},
    {"_node", command_node_role, NULL},
    {"_srun", command_srun_role, NULL},
    {"_squeue", command_squeue_role, NULL},
};

static void print_help(FILE *stream)
{
    fputs("Heddle builds and tests CUDA projects across toolkits, compilers, CPUs and GPU architectures.\n\n"
          "Usage: heddle COMMAND [OPTION...]\n\n",
          stream);
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (COMMANDS[i].summary)
            fprintf(stream, "  %-12s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n`heddle COMMAND --help` says more.\n"
          "Exit status: 0 passed, 1 a cell failed, 2 wrong usage or recipe, 3 could not find out.\n",
          stream);
}

static ExitStatus dispatch(int argc, char **argv, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (!g_str_equal(COMMANDS[i].name, argv[0]))
            continue;
        g_autofree char *name = g_strconcat("heddle ", argv[0], NULL);
        g_set_prgname(name);
        return COMMANDS[i].run(argc, argv, error);
    }
    heddle_fail(error, HEDDLE_ERROR_USAGE, "unknown command \"%s\"; see `heddle --help`", argv[0]);
    return EXIT_USAGE;
}

/* Loads the built-in rules, and compiles the patterns that every log needs, so that no worker has to. */
static void preload_triage(void)
{
    static const char LINE[] = "an ordinary line\n";
    Triage *triage = triage_new(NULL, NULL, 1);
    triage_feed(triage, LINE, strlen(LINE));
    g_ptr_array_unref(triage_finish(triage, FALSE));
    triage_free(triage);
}

/* Each worker would look for GIO's modules at its first use of a GFile. Heddle's files are all local, and a
 * module for others would start threads. */
static void preload_gio(void)
{
    g_setenv("GIO_USE_VFS", "local", TRUE);
    g_vfs_get_default();
}

/* libgit2 reads all of the system's certificates when it starts. Workers then share the state of its TLS,
 * which they never use: HTTPS goes through libcurl. */
static void preload_for_role(const char *role)
{
    if (g_str_equal(role, ROLE_PREPARE) || g_str_equal(role, ROLE_CHECK_PATHS) ||
        g_str_equal(role, ROLE_REF_LISTING))
        ref_listing_preload();
}

/* Returns only in a worker, with its role. */
static char *run_fork_server(void)
{
    preload_triage();
    preload_gio();
    syscall_filter_preload();
    /* Else each worker would merge the blocks that were freed so far, and copy their pages to do so. */
    malloc_trim(0);
    return fork_server_serve(preload_for_role);
}

static int run_command(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && !error)
        heddle_fail(&error, HEDDLE_ERROR_UNAVAILABLE, "cannot write the output: %s", g_strerror(errno));
    if (!error)
        return status;
    g_autofree char *message = cli_printable(error->message);
    fprintf(stderr, "heddle: %s\n", message);
    return heddle_error_exit_status(error);
}

int main(int argc, char **argv)
{
    /* Arguments and messages are UTF-8 in every locale, and numbers always use a decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed output pipe must not kill a command before it has cleaned up. */
    signal(SIGPIPE, SIG_IGN);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_help(stdout);
        return EXIT_PASSED;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("heddle " HEDDLE_VERSION);
        return EXIT_PASSED;
    }

    if (!g_str_equal(argv[1], ROLE_FORK_SERVER))
        return run_command(argc - 1, argv + 1);

    argv[1] = run_fork_server();
    int status = run_command(argc - 1, argv + 1);
    /* The daemon waits for a worker's exit, and the libraries' destructors only free memory. The leak checker
     * needs an ordinary exit. */
#ifndef __SANITIZE_ADDRESS__
    _exit(status);
#endif
    return status;
}
