/* heddle login */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/http/session.h"
#include "daemon/store/sessions.h"

ExitStatus command_login(int argc, char **argv, GError **error)
{
    Usage usage = {
        "",
        "Prints a link that signs a browser in to the dashboard, with the rights of this command's "
        "token.\nIt works once, within " G_STRINGIFY(LINK_MINUTES) " minutes.",
        0, 0, NULL};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autofree char *url = api_client_url(error);
    g_autoptr(json_t) reply = url ? api_client_call("POST", NULL, error, "session/codes") : NULL;
    if (!reply)
        return EXIT_UNKNOWN;
    print_coloured(NULL, "%s" SIGN_IN_PATH "%s\n", url, peek_text(reply, "code"));
    return EXIT_PASSED;
}
