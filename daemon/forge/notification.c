#include "daemon/forge/notification.h"

#include "matrix/model/text.h"

#define MOST_QUOTED_CHARACTERS 500
/* Slack accepts one message a second at each address. */
#define SLACK_GAP_MS 1000

static gboolean has_opened(const OutboxMessage *message)
{
    return g_str_equal(message->event, "open");
}

/* "solver, main: missing-header where cuda >= 12.9, since 3f2a91c" */
static char *headline(const OutboxMessage *message, const Regression *regression, guint others)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s, %s: %s", message->project, regression->branch,
                    regression_category_name(regression));
    if (regression->where && regression->where->axes->len > 0)
        g_string_append_printf(text, " where %s", regression->summary);
    const char *fixed_in = regression_latest_episode(regression)->fixed_in;
    if (has_opened(message))
        g_string_append_printf(text, ", since %.7s", regression_latest_episode(regression)->first_bad);
    else if (g_str_equal(message->event, "accepted"))
        g_string_append(text, " is accepted");
    else if (!g_str_equal(message->event, "fixed"))
        g_string_append(text, regression->kind == REGRESSION_FAILURE
                                  ? " is closed, since its cells left the recipe"
                                  : " is closed, since what regressed is no longer built");
    else
        g_string_append_printf(text, " is fixed%s%.7s", fixed_in ? " in " : "", fixed_in ? fixed_in : "");
    if (others)
        g_string_append_printf(text, " (and %u more regression%s)", others, text_plural(others));
    return g_string_free(text, FALSE);
}

/* A log's text must not be able to mention a channel, make a link or end its code block. */
static void append_for_slack(GString *out, const char *before, const char *text, const char *after)
{
    static const char *const ESCAPES[][2] = {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"`", "'"}};
    if (!text || !*text)
        return;
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MOST_QUOTED_CHARACTERS));
    g_autoptr(GString) escaped = g_string_new(start);
    for (gsize i = 0; i < G_N_ELEMENTS(ESCAPES); i++)
        g_string_replace(escaped, ESCAPES[i][0], ESCAPES[i][1], 0);
    g_string_append_printf(out, "%s%s%s", before, escaped->str, after);
}

static json_t *slack_body(const OutboxMessage *message, const Regression *regression, const char *text,
                          const char *link)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "<%s|Regression %s>: ", link, has_opened(message) ? "opened" : "closed");
    append_for_slack(out, "", text, "");
    if (has_opened(message)) {
        append_for_slack(out, "\n```", regression->text, "```");
        append_for_slack(out, "\n", regression->hint, "");
    }
    return json_pack("{so}", "text", encode_text(out->str));
}

static json_t *ids_to_json(const GArray *ids)
{
    json_t *list = json_array();
    for (guint i = 0; i < ids->len; i++)
        json_array_append_new(list, json_integer(g_array_index(ids, gint64, i)));
    return list;
}

OutgoingRequest *notification_request(const Listener *listener, const OutboxMessage *message,
                                      const Regression *regression, const GArray *ids, const char *site)
{
    char *text = headline(message, regression, ids->len - 1);
    g_autofree char *link = g_strdup_printf("%s/#/regressions/%" G_GINT64_FORMAT, site, regression->id);
    gboolean slack = listener->format == LISTENER_SLACK;
    json_t *body = slack ? slack_body(message, regression, text, link)
                         : json_pack("{sI ss so ss so so}", "id", (json_int_t)message->id, "event",
                                     has_opened(message) ? "regression.opened" : "regression.closed", "text",
                                     encode_text(text), "url", link, "regression",
                                     regression_to_json(regression), "regression_ids", ids_to_json(ids));
    OutgoingRequest *outgoing = outgoing_request_new(g_strdup(listener->url), NULL, body, text);
    outgoing->gap_ms = slack ? SLACK_GAP_MS : 0;
    return outgoing;
}
