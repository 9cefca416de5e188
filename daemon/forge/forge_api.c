#include "daemon/forge/forge_api.h"

static const struct {
    const char *root; /* the path after the server's address; not added if api_url ends with it */
    const char *repositories;
    const char *authorization;
    int gap_ms;
} APIS[] = {
    /* GitHub asks for a second between requests that write. */
    [FORGE_GITHUB] = {"", "repos", "Authorization: Bearer ", 1000},
    [FORGE_GITLAB] = {"/api/v4", "projects", "PRIVATE-TOKEN: ", 0},
    [FORGE_GITEA] = {"/api/v1", "repos", "Authorization: token ", 0},
    [FORGE_FORGEJO] = {"/api/v1", "repos", "Authorization: token ", 0},
};

char *forge_api_repository_url(const Forge *forge, const char *repo)
{
    const char *root = APIS[forge->type].root;
    g_autoptr(GString) server = g_string_new(forge->api_url);
    while (g_str_has_suffix(server->str, "/"))
        g_string_truncate(server, server->len - 1);
    g_autofree char *escaped = g_uri_escape_string(repo, forge->type == FORGE_GITLAB ? NULL : "/", FALSE);
    return g_strdup_printf("%s%s/%s/%s", server->str, g_str_has_suffix(server->str, root) ? "" : root,
                           APIS[forge->type].repositories, escaped);
}

OutgoingRequest *forge_api_request(const Forge *forge, char *url, json_t *body, char *text)
{
    OutgoingRequest *outgoing = outgoing_request_new(
        url, g_strconcat(APIS[forge->type].authorization, forge->token, NULL), body, text);
    outgoing->gap_ms = APIS[forge->type].gap_ms;
    return outgoing;
}
