/* The input is an event's name, a line end and a body. No forge takes it for signed, and what asks for a
 * build names a ref and a commit. */
#include "tests/fuzz/fuzz.h"

#include "daemon/forge/webhook.h"
#include "matrix/history/trigger_rules.h"

static const char *header(gconstpointer event, const char *name)
{
    return g_str_has_suffix(name, "-Event") ? event : "sha256=0";
}

static void deliver(const Webhook *webhook, ForgeType type)
{
    Forge forge = {.type = type, .secret = "secret", .branches = (char *[]){"*", "!wip/*", NULL}};
    g_assert(!webhook_verify(webhook, &forge, NULL));

    g_autoptr(GError) error = NULL;
    g_autoptr(ForgeEvent) forge_event = webhook_read(webhook, &forge, &error);
    g_assert(!forge_event != !error);
    if (!forge_event)
        return;
    if (forge_event_asks_for_build(forge_event))
        g_assert(g_str_has_prefix(forge_event->ref, "refs/") &&
                 strspn(forge_event->commit, "0123456789abcdef") == 40);
    g_free(trigger_skip_reason(forge_event, &forge));

    /* A replay starts from the stored form. */
    g_autoptr(json_t) stored = forge_event_to_json(forge_event);
    g_autoptr(ForgeEvent) replayed = forge_event_from_json(stored);
    g_assert(replayed->kind == forge_event->kind && replayed->from_fork == forge_event->from_fork);
    g_assert(g_strcmp0(replayed->ref, forge_event->ref) == 0 &&
             g_strcmp0(replayed->commit, forge_event->commit) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    gsize start = line_end ? (gsize)(line_end - data) + 1 : 0;
    g_autofree char *event = line_end ? g_strndup((const char *)data, start - 1) : NULL;
    g_autoptr(GString) body = g_string_new_len((const char *)data + start, (gssize)(size - start));
    for (ForgeType type = 0; FORGE_TYPE_NAMES[type]; type++)
        deliver(&(Webhook){header, event, body}, type);
    return 0;
}
