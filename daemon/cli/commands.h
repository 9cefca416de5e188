/* Declares the commands, and parses their arguments. Each command gets its own name as argv[0], and returns
 * the exit status. If a command sets `error`, main prints the error and takes the status from the error. */
#pragma once

#include "daemon/cli/output.h"
#include "matrix/model/error.h"

typedef ExitStatus Command(int argc, char **argv, GError **error);

Command command_run, command_plan, command_init, command_doctor, command_explain, command_reproduce,
    command_kernels, command_toolchain, command_serve, command_project, command_forge, command_approve,
    command_secret, command_notify, command_token, command_trigger, command_cancel, command_rerun,
    command_regressions, command_accept, command_compare, command_bisect, command_signature, command_search,
    command_support, command_reclassify, command_gpu, command_login, command_backup;
/* shell_completion.c */
Command command_complete_role;
/* worker_roles.c */
Command command_gpu_role, command_card_check_role, command_prepare_role, command_check_paths_role,
    command_ref_listing_role, command_job_role, command_node_role, command_srun_role, command_squeue_role,
    command_image_search_role, command_image_setup_role;

/* How a command is called, for its --help and its usage errors. */
typedef struct {
    const char *arguments; /* "[PATH|URL]" */
    const char *summary;
    int least, most; /* how many arguments; `most` -1 for any number */
    const GOptionEntry *options;
} Usage;

#define JSON_OPTION(flag)                                         \
    {                                                             \
        "json", 0, 0, G_OPTION_ARG_NONE, flag, "Print JSON", NULL \
    }

/* Takes the options out of argv, leaving the name and the arguments. Answers --help by exiting. */
gboolean cli_parse(const Usage *usage, int *argc, char ***argv, GError **error);

/* A subcommand, such as `add` in `heddle project add`. A row with no name ends a table of actions. */
typedef struct {
    const char *name;
    gboolean (*run)(int argc, char **argv, GError **error);
    const char *summary;
} CliAction;

/* Runs the action that the first argument names. */
ExitStatus cli_run_action(const CliAction *actions, int argc, char **argv, GError **error);
