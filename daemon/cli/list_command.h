/* A command that prints one of the daemon's lists, as a table or with --json. */
#pragma once

#include "daemon/cli/commands.h"

typedef struct {
    const char *path; /* under /api/v1/ */
    const char *summary;
    const char *const *columns; /* the members of each item to show; NULL-terminated */
} ListCommand;

gboolean list_command_run(const ListCommand *command, int argc, char **argv, GError **error);
/* For a list under projects/PROJECT/, where PROJECT is the command's argument. */
gboolean list_command_run_in_project(const ListCommand *command, int argc, char **argv, GError **error);
/* Deletes an item from such a list. The command's second argument names the item. */
gboolean list_command_remove_from_project(const char *list, const Usage *usage, int argc, char **argv,
                                          GError **error);
