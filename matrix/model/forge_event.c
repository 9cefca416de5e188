#include "matrix/model/forge_event.h"

#define MOST_TITLE_CHARACTERS 200

const char *const FORGE_EVENT_KIND_NAMES[] = {"other", "ping",         "deletion", "closing", "push",
                                              "tag",   "pull_request", "schedule", NULL};

void forge_event_free(ForgeEvent *event)
{
    g_free(event->ref);
    g_free(event->commit);
    g_free(event->before);
    g_free(event->base);
    g_free(event->head);
    g_free(event->tier);
    g_free(event->title);
    g_free(event->sender);
    g_free(event->remark);
    g_clear_pointer(&event->pull_request, pull_request_free);
    g_free(event);
}

json_t *forge_event_to_json(const ForgeEvent *event)
{
    return json_pack("{ss so so so so so so so so so sb sb sI so*}", "event",
                     FORGE_EVENT_KIND_NAMES[event->kind], "ref", encode_text(event->ref), "commit",
                     encode_text(event->commit), "before", encode_text(event->before), "base",
                     encode_text(event->base), "head", encode_text(event->head), "tier",
                     encode_text(event->tier), "title", encode_text(event->title), "sender",
                     encode_text(event->sender), "remark", encode_text(event->remark), "from_fork",
                     event->from_fork, "skip", event->skip, "time", (json_int_t)event->time, "pull_request",
                     event->pull_request ? pull_request_to_json(event->pull_request) : NULL);
}

ForgeEvent *forge_event_from_json(const json_t *json)
{
    ForgeEvent *event = g_new(ForgeEvent, 1);
    *event = (ForgeEvent){
        .kind = decode_name(FORGE_EVENT_KIND_NAMES, peek_text(json, "event"), FORGE_EVENT_OTHER),
        .ref = decode_text(json, "ref"),
        .commit = decode_text(json, "commit"),
        .before = decode_text(json, "before"),
        .base = decode_text(json, "base"),
        .head = decode_text(json, "head"),
        .tier = decode_text(json, "tier"),
        .title = decode_text(json, "title"),
        .sender = decode_text(json, "sender"),
        .remark = decode_text(json, "remark"),
        .pull_request = pull_request_from_json(json_object_get(json, "pull_request")),
        .from_fork = decode_boolean(json, "from_fork"),
        .skip = decode_boolean(json, "skip"),
        .time = decode_integer(json, "time"),
    };
    return event;
}

static char *unless_zeros(const char *hash)
{
    return hash && hash[strspn(hash, "0")] ? g_ascii_strdown(hash, -1) : NULL;
}

ForgeEvent *forge_event_from_ref_move(const char *ref, const char *before, const char *commit)
{
    ForgeEvent *event = g_new(ForgeEvent, 1);
    *event =
        (ForgeEvent){.ref = g_strdup(ref), .before = unless_zeros(before), .commit = unless_zeros(commit)};
    gboolean is_tag = g_str_has_prefix(ref, TAG_PREFIX);
    if (!is_tag && !g_str_has_prefix(ref, BRANCH_PREFIX))
        event->remark = g_strdup("a push to what is neither a branch nor a tag");
    else if (!event->commit)
        event->kind = FORGE_EVENT_DELETION;
    else
        event->kind = is_tag ? FORGE_EVENT_TAG : FORGE_EVENT_PUSH;
    return event;
}

gboolean forge_event_says_skip(const char *message)
{
    return message && g_regex_match_simple("\\[(skip[ _-](ci|heddle)|(ci|heddle)[ _-]skip|no ci)\\]", message,
                                           G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void forge_event_read_message(ForgeEvent *event, const char *message)
{
    if (!message)
        return;
    if (!event->title) {
        g_autofree char *line = g_utf8_make_valid(message, (gssize)strcspn(message, "\r\n"));
        event->title = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MOST_TITLE_CHARACTERS));
    }
    event->skip |= forge_event_says_skip(message);
}

gboolean forge_event_asks_for_build(const ForgeEvent *event)
{
    return event->kind >= FORGE_EVENT_PUSH;
}
