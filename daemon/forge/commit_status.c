#include "daemon/forge/commit_status.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"

static const struct {
    const char *like_github, *gitlab;
} STATES[] = {
    [BUILD_AWAITING_APPROVAL] = {"pending", "pending"},
    [BUILD_QUEUED] = {"pending", "pending"},
    [BUILD_RUNNING] = {"pending", "running"},
    [BUILD_CANCELLED] = {"error", "canceled"},
    [BUILD_FAILED] = {"failure", "failed"},
    [BUILD_ERROR] = {"error", "failed"},
    [BUILD_PASSED] = {"success", "success"},
};

typedef struct {
    const char *api_root; /* the path after the server's address; not added if api_url ends with it */
    const char *repositories;
    const char *authorization;
    int description_limit;
    int gap_ms;
} StatusApi;

static const StatusApi APIS[] = {
    /* GitHub asks for a second between requests that write. */
    [FORGE_GITHUB] = {"", "repos", "Authorization: Bearer ", 140, 1000},
    [FORGE_GITLAB] = {"/api/v4", "projects", "PRIVATE-TOKEN: ", 255, 0},
    [FORGE_GITEA] = {"/api/v1", "repos", "Authorization: token ", 255, 0},
    [FORGE_FORGEJO] = {"/api/v1", "repos", "Authorization: token ", 255, 0},
};

/* Joins `head` and `tail` in at most `limit` characters. Only `head` is cut. */
static char *truncate_description(const char *head, const char *tail, int limit)
{
    g_autofree char *valid = g_utf8_make_valid(head, -1);
    glong room = limit - g_utf8_strlen(tail, -1);
    gboolean cut = g_utf8_strlen(valid, -1) > room;
    GString *text = g_string_new(NULL);
    const char *at = valid;
    for (glong count = cut ? strlen("...") : 0; *at && count < room; count++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(text, character > 0xFFFF             ? '?'
                                      : g_unichar_iscntrl(character) ? ' '
                                                                     : character);
    }
    g_string_append_printf(text, "%s%s", cut ? "..." : "", tail);
    return g_string_free(text, FALSE);
}

/* Unsupported cells are not counted. */
static gint64 count_buildable(const Build *build)
{
    return build->cells->len - build->counts[CELL_UNSUPPORTED];
}

static char *name_cause(const Cause *cause)
{
    /* For an unknown category, the log line says more than the word "unknown". */
    const char *name =
        cause->category == CATEGORY_UNKNOWN && cause->text ? cause->text : CATEGORY_NAMES[cause->category];
    gboolean located = cause->where && cause->where->axes->len > 0;
    return g_strconcat(name, located ? " where " : NULL, cause->summary, NULL);
}

/* Leaves out the causes whose cells are all allowed to fail, since they did not fail the build. */
static GPtrArray *find_decisive_causes(const Build *build)
{
    g_autoptr(GHashTable) required = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (Cell, cell, build->cells)
        if (!cell->allow_failure)
            g_hash_table_add(required, &cell->id);
    GPtrArray *decisive = g_ptr_array_new();
    EACH (Cause, cause, build->causes) {
        gboolean counts = FALSE;
        for (guint i = 0; !counts && i < cause->cells->len; i++)
            counts = g_hash_table_contains(required, &g_array_index(cause->cells, gint64, i));
        if (counts)
            g_ptr_array_add(decisive, cause);
    }
    return decisive;
}

static char *describe_failure(const Build *build, int limit)
{
    g_autoptr(GPtrArray) causes = find_decisive_causes(build);
    if (causes->len == 0)
        return truncate_description(build->reason ? build->reason : "failed", "", limit);
    const Cause *cause = causes->pdata[0];
    g_autofree char *head = name_cause(cause);
    g_autoptr(GString) tail = g_string_new(NULL);
    g_string_printf(tail, " (%u of %" G_GINT64_FORMAT " cell%s)", cause->cells->len, count_buildable(build),
                    text_plural(count_buildable(build)));
    if (causes->len > 1)
        g_string_append_printf(tail, ", and %u more cause%s", causes->len - 1, text_plural(causes->len - 1));
    return truncate_description(head, tail->str, limit);
}

static char *describe_success(const Build *build, int limit)
{
    gint64 passed = build->counts[CELL_PASSED], allowed_failures = count_buildable(build) - passed;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT " cell%s passed", passed, text_plural(passed));
    if (allowed_failures)
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " allowed to fail", allowed_failures);
    if (build->counts[CELL_UNSUPPORTED])
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " unsupported", build->counts[CELL_UNSUPPORTED]);
    if (build->publication && build->publication->job)
        g_string_append(text, ", published");
    if (build->reason)
        g_string_append_printf(text, "; %s", build->reason);
    return truncate_description(text->str, "", limit);
}

char *commit_status_describe(const Build *build, int limit)
{
    switch (build->state) {
    case BUILD_AWAITING_APPROVAL:
        return g_strdup("waiting for a maintainer to approve this commit");
    case BUILD_QUEUED:
    case BUILD_RUNNING:
        return g_strdup(BUILD_STATE_NAMES[build->state]);
    case BUILD_FAILED:
        return describe_failure(build, limit);
    case BUILD_PASSED:
        return describe_success(build, limit);
    case BUILD_CANCELLED:
    case BUILD_ERROR:
        break;
    }
    return truncate_description(build->reason ? build->reason : BUILD_STATE_NAMES[build->state], "", limit);
}

static char *status_url(const Forge *forge, const char *commit)
{
    const StatusApi *api = &APIS[forge->type];
    g_autoptr(GString) server = g_string_new(forge->api_url);
    while (g_str_has_suffix(server->str, "/"))
        g_string_truncate(server, server->len - 1);
    g_autofree char *repo = g_uri_escape_string(forge->repo, forge->type == FORGE_GITLAB ? NULL : "/", FALSE);
    return g_strdup_printf("%s%s/%s/%s/statuses/%s", server->str,
                           g_str_has_suffix(server->str, api->api_root) ? "" : api->api_root,
                           api->repositories, repo, commit);
}

OutgoingRequest *commit_status_request(const Forge *forge, const Build *build, const char *commit,
                                       const char *site)
{
    const StatusApi *api = &APIS[forge->type];
    gboolean gitlab = forge->type == FORGE_GITLAB;
    const char *state = gitlab ? STATES[build->state].gitlab : STATES[build->state].like_github;
    const char *prefix = build->request->cells ? "re-run: " : "";
    g_autofree char *verdict = commit_status_describe(build, api->description_limit - (int)strlen(prefix));
    g_autofree char *description = g_strconcat(prefix, verdict, NULL);
    g_autofree char *link = g_strdup_printf("%s/#/builds/%" G_GINT64_FORMAT, site, build->id);
    /* GitLab files a status under a branch that holds the commit. A fork's commit is on no branch, so name
     * its ref. */
    json_t *body = json_pack("{ss ss ss ss ss*}", "state", state, gitlab ? "name" : "context",
                             forge_context(forge), "description", description, "target_url", link, "ref",
                             gitlab && build->request->from_fork ? build->ref : NULL);
    OutgoingRequest *outgoing =
        outgoing_request_new(status_url(forge, commit), g_strconcat(api->authorization, forge->token, NULL),
                             body, g_strconcat(state, ": ", description, NULL));
    outgoing->gap_ms = api->gap_ms;
    return outgoing;
}
