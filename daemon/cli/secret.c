/* heddle secret */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/list_command.h"
#include "daemon/cli/secret_input.h"

#include <stdio.h>

static gboolean list(int argc, char **argv, GError **error)
{
    ListCommand command = {"secrets", "Lists the names of a project's secrets.",
                           (const char *[]){"name", "updated_at", NULL}};
    return list_command_run_in_project(&command, argc, argv, error);
}

static gboolean set(int argc, char **argv, GError **error)
{
    Usage usage = {"PROJECT NAME", "Sets a secret, for the steps that name it, to what standard input holds.",
                   2, 2, NULL};
    g_autofree char *value =
        cli_parse(&usage, &argc, &argv, error) ? secret_input_read(NULL, "the secret", error) : NULL;
    if (!value)
        return FALSE;
    g_autofree char *project = api_client_escape(argv[1]), *name = api_client_escape(argv[2]);
    g_autoptr(json_t) body = json_pack("{so}", "value", encode_text(value));
    g_autoptr(json_t) done = api_client_call("PUT", body, error, "projects/%s/secrets/%s", project, name);
    if (done)
        printf("Set. A step gets it with `secrets: [%s]` beside its `run`.\n", argv[2]);
    return done != NULL;
}

static gboolean remove_action(int argc, char **argv, GError **error)
{
    return list_command_remove_from_project(
        "secrets", &(Usage){"PROJECT NAME", "Deletes a secret.", 2, 2, NULL}, argc, argv, error);
}

ExitStatus command_secret(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List a project's secrets by name"},
        {"set", set, "Add or replace one, from standard input"},
        {"remove", remove_action, "Delete one"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
