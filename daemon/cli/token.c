/* heddle token */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/list_command.h"

static gboolean list(int argc, char **argv, GError **error)
{
    return list_command_run(&(ListCommand){"tokens", "Lists the daemon's tokens, without their secrets.",
                                           (const char *[]){"name", "scope", "project", "created_at", NULL}},
                            argc, argv, error);
}

static gboolean create(int argc, char **argv, GError **error)
{
    g_autofree char *scope = NULL, *project = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"scope", 0, 0, G_OPTION_ARG_STRING, &scope, "read (the default), trigger or admin", "SCOPE"},
        {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Only for this project", "NAME"},
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"NAME", "Makes a token and prints its secret, this once.", 1, 1, options}, &argc,
                   &argv, error))
        return FALSE;
    g_autoptr(json_t) body = json_pack("{so ss ss*}", "name", encode_text(argv[1]), "scope",
                                       scope ? scope : "read", "project", project);
    g_autoptr(json_t) token = api_client_call("POST", body, error, "tokens");
    if (token && json)
        cli_print_json(token);
    else if (token)
        print_coloured(NULL, "%s\n", peek_text(token, "token"));
    return token != NULL;
}

static gboolean revoke_action(int argc, char **argv, GError **error)
{
    Usage usage = {"NAME", "Revokes a token at once.", 1, 1, NULL};
    return cli_parse(&usage, &argc, &argv, error) && api_client_delete("tokens", argv[1], error);
}

ExitStatus command_token(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List the tokens"},
        {"create", create, "Make a token"},
        {"revoke", revoke_action, "Revoke a token"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
