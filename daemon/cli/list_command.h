/* A command that prints one of the daemon's lists, as a table or with --json. */
#pragma once

#include "daemon/cli/commands.h"

typedef struct {
    const char *path; /* under /api/v1/ */
    const char *summary;
    const char *const *columns; /* members of each item; NULL ends them */
} ListCommand;

gboolean list_command_run(const ListCommand *command, int argc, char **argv, GError **error);
/* For a list whose path lies under the project that is the command's argument. */
gboolean list_command_run_in_project(const ListCommand *command, int argc, char **argv, GError **error);
/* Deletes from such a list the item that is the second argument. */
gboolean list_command_remove_from_project(const char *list, const Usage *usage, int argc, char **argv,
                                          GError **error);
