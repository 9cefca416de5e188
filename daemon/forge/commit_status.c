#include "daemon/forge/commit_status.h"

#include "daemon/forge/forge_api.h"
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

#define DAY_MS (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND)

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

static char *status_url(const Forge *forge, const StatusTarget *target)
{
    g_autofree char *number = target->project ? g_strdup_printf("%" G_GINT64_FORMAT, target->project) : NULL;
    g_autofree char *repository = forge_api_repository_url(forge, number ? number : forge->repo);
    return g_strconcat(repository, "/statuses/", target->commit, NULL);
}

/* GitHub takes 1,000 statuses for a commit, which an hourly schedule would use up in weeks. So a scheduled
 * build's status counts as sent if one with its state was sent for a build of the same day. */
static void ignore_repeats(OutgoingRequest *outgoing, const Forge *forge, const Build *build, const char *ref)
{
    g_autofree char *content =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %s %s", BUILD_STATE_NAMES[build->state],
                        build->created_at / DAY_MS, ref ?: "", forge_context(forge));
    outgoing_request_set_digest(outgoing, outgoing->url, content);
}

OutgoingRequest *commit_status_request(const Forge *forge, const Build *build, const Build *source,
                                       const StatusTarget *target, const char *site)
{
    gboolean gitlab = forge->type == FORGE_GITLAB;
    const char *state = gitlab ? STATES[build->state].gitlab : STATES[build->state].like_github;
    g_autofree char *prefix = source ? g_strdup_printf("as build %" G_GINT64_FORMAT ": ", source->id)
                                     : g_strdup(build->request->cells ? "re-run: " : "");
    int limit = forge->type == FORGE_GITHUB ? 140 : 255;
    g_autofree char *verdict = commit_status_describe(source ? source : build, limit - (int)strlen(prefix));
    g_autofree char *description = g_strconcat(prefix, verdict, NULL);
    g_autofree char *link = g_strdup_printf("%s/#/builds/%" G_GINT64_FORMAT, site, build->id);
    json_t *body = json_pack("{ss ss ss ss so*}", "state", state, gitlab ? "name" : "context",
                             forge_context(forge), "description", description, "target_url", link, "ref",
                             target->ref ? encode_text(target->ref) : NULL);
    OutgoingRequest *outgoing = forge_api_request(forge, status_url(forge, target), body,
                                                  g_strconcat(state, ": ", description, NULL));
    if (build->request->kind == REQUEST_EVENT && build->request->event == FORGE_EVENT_SCHEDULE)
        ignore_repeats(outgoing, forge, build, target->ref);
    return outgoing;
}
