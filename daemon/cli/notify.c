/* heddle notify */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/list_command.h"
#include "daemon/cli/secret_input.h"

#include <stdio.h>

static gboolean list(int argc, char **argv, GError **error)
{
    ListCommand command = {"listeners", "Lists who is told of a project's regressions.",
                           (const char *[]){"id", "format", "host", "performance", NULL}};
    return list_command_run_in_project(&command, argc, argv, error);
}

static gboolean add(int argc, char **argv, GError **error)
{
    gboolean slack = FALSE, performance = FALSE;
    const GOptionEntry options[] = {
        {"slack", 0, 0, G_OPTION_ARG_NONE, &slack, "Post in Slack's form, and not plain JSON", NULL},
        {"performance", 0, 0, G_OPTION_ARG_NONE, &performance, "Post performance regressions too", NULL},
        {0},
    };
    Usage usage = {"PROJECT [URL]",
                   "Posts to the URL whenever a regression opens or closes. Without one, it is read from "
                   "standard input, as suits a secret address.",
                   1, 2, options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return FALSE;
    g_autofree char *url = argc > 2 ? g_strdup(argv[2]) : secret_input_read(NULL, "the address", error);
    g_autofree char *project = api_client_escape(argv[1]);
    g_autoptr(json_t) body = json_pack("{so ss sb}", "url", encode_text(url), "format",
                                       slack ? "slack" : "json", "performance", performance);
    g_autoptr(json_t) listener =
        url ? api_client_call("POST", body, error, "projects/%s/listeners", project) : NULL;
    if (listener)
        printf("Added listener %" G_GINT64_FORMAT ".\n", decode_integer(listener, "id"));
    return listener != NULL;
}

static gboolean remove_action(int argc, char **argv, GError **error)
{
    return list_command_remove_from_project(
        "listeners", &(Usage){"PROJECT ID", "Stops telling a listener.", 2, 2, NULL}, argc, argv, error);
}

ExitStatus command_notify(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List a project's listeners"},
        {"add", add, "Tell an address of each regression"},
        {"remove", remove_action, "Stop telling one"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
