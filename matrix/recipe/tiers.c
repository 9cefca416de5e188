/* A recipe's tiers: how much of the matrix to build, and when. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/recipe/cron.h"

static gboolean read_cover(const YamlNode *node, gpointer target, GError **error)
{
    return read_choice(node, "cover", (const char *[]){"full", "pairwise", "each-value", NULL}, target,
                       error);
}

static gboolean read_event(const YamlNode *node, gpointer target, GError **error)
{
    return read_name(node, "event", (const char *[]){"push", "tag", "pull_request", NULL}, target, error);
}

static gboolean read_events(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_event, target, error);
}

static gboolean read_schedule(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(node, &text, error))
        return FALSE;
    if (!cron_parse(&(Cron){0}, text, error))
        return node_prefix_error(node, error);
    g_auto(GStrv) fields = g_regex_split_simple("\\s+", g_strstrip(text), 0, 0);
    *(char **)target = g_strjoinv(" ", fields);
    return TRUE;
}

static gboolean check_events_are_free(const YamlNode *node, const Tier *tier, const GPtrArray *earlier,
                                      GError **error)
{
    for (char **event = tier->on; *event; event++)
        EACH (const Tier, other, earlier)
            if (g_strv_contains((const char *const *)other->on, *event))
                return node_fail(node_get(node, "on"), error,
                                 "tier \"%s\" already runs on %s; keep it in one tier", other->name, *event);
    return TRUE;
}

void tier_free(Tier *tier)
{
    g_free(tier->name);
    g_strfreev(tier->on);
    g_free(tier->schedule);
    g_ptr_array_unref(tier->cells);
    g_free(tier);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tier, tier_free)

static gboolean read_tier(const YamlNode *key, const YamlNode *node, SelectorReader *reader, GPtrArray *tiers,
                          GError **error)
{
    static const Field FIELDS[] = {
        FIELD("cover", read_cover, Tier, cover),
        FIELD("on", read_events, Tier, on),
        FIELD("schedule", read_schedule, Tier, schedule),
        FIELD("benchmark", read_boolean, Tier, benchmark),
        SECTION("cells", skip_field),
        {0},
    };
    if (!g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\\z", key->text, 0, 0))
        return node_fail(key, error, "\"%s\" cannot name a tier; use up to 64 letters, digits, - and _",
                         key->text);

    g_autoptr(Tier) tier = g_new(Tier, 1);
    *tier = (Tier){.name = g_strdup(key->text),
                   .on = g_new0(char *, 1),
                   .benchmark = TRUE,
                   .cells = g_ptr_array_new_with_free_func((GDestroyNotify)selector_free)};
    gboolean only_cover = node->kind == NODE_TEXT && !node->blank;
    if (!(only_cover ? read_cover(node, &tier->cover, error) : read_fields(node, FIELDS, tier, error)) ||
        !check_events_are_free(node, tier, tiers, error))
        return FALSE;
    const YamlNode *cells = node_get(node, "cells");
    if (cells && !cells->blank && node_count(cells) == 0)
        return node_fail(cells, error, "this lists no cells; name some, or remove the key");
    if (cells && !read_selectors(reader, cells, tier->cells, error))
        return FALSE;
    g_ptr_array_add(tiers, g_steal_pointer(&tier));
    return TRUE;
}

gboolean read_tiers(const YamlNode *node, gpointer target, GError **error)
{
    if (!node_expect(node, NODE_MAPPING, error))
        return FALSE;
    Recipe *recipe = target;
    g_auto(SelectorReader) reader = selector_reader_new("tiers", "entry of cells", recipe);
    for (guint i = 0; i < node->keys->len; i++)
        if (!read_tier(node->keys->pdata[i], node->items->pdata[i], &reader, recipe->tiers, error))
            return FALSE;
    return TRUE;
}
