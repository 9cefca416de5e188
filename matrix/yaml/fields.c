#include "matrix/yaml/fields.h"

#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"

#include <string.h>

gboolean node_expect(const YamlNode *node, YamlNodeKind kind, GError **error)
{
    if (node->kind == kind)
        return TRUE;
    if (kind == NODE_TEXT && node->kind == NODE_MAPPING)
        return node_fail(node, error,
                         "expected text, not a mapping; quote a value that holds \": \" or starts with {");
    if (kind == NODE_TEXT)
        return node_fail(node, error, "expected one value, not a list; quote a value that starts with [");
    if (node->kind == NODE_LIST)
        return node_fail(node, error,
                         "expected a mapping of key: value, not a list; remove the dashes or brackets");
    return node_fail(node, error,
                     "expected a mapping of key: value, with a space after each colon, not \"%.60s\"",
                     node->text);
}

static gboolean check_key(const YamlNode *key, const Field *fields, GError **error)
{
    if (g_str_has_prefix(key->text, "x-") || key->text[0] == '.')
        return TRUE;

    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    const Field *field = fields;
    for (; field->key && !g_str_equal(field->key, key->text); field++)
        if (field->read)
            g_ptr_array_add(keys, (gpointer)field->key);
    if (field->read)
        return TRUE;

    g_ptr_array_add(keys, NULL);
    const char *const *names = (const char *const *)keys->pdata;
    gboolean advised = field->key || (field->advice && !suggest_name_closest(key->text, names));
    g_autofree char *advice = advised ? g_strdup(field->advice) : suggest_name(key->text, names);
    return node_fail(key, error, "unknown key \"%s\"; %s", key->text, advice);
}

gboolean read_fields(const YamlNode *node, const Field *fields, gpointer object, GError **error)
{
    if (node->blank)
        return TRUE;
    if (!node_expect(node, NODE_MAPPING, error))
        return FALSE;
    EACH (const YamlNode, key, node->keys)
        if (!check_key(key, fields, error))
            return FALSE;

    for (const Field *field = fields; field->key; field++) {
        const YamlNode *value = node_get(node, field->key);
        if (value && !value->blank && !field->read(value, (char *)object + field->offset, error))
            return FALSE;
    }
    return TRUE;
}

gboolean read_text(const YamlNode *node, gpointer target, GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    if (node->blank || node->text[strspn(node->text, " \t\n")] == '\0')
        return node_fail(node, error, "this is empty; give a value or remove it");
    char **text = target;
    g_free(*text);
    *text = g_strdup(node->text);
    return TRUE;
}

static char *fold(const char *name)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "_ ", '-');
}

gboolean read_choice(const YamlNode *node, const char *what, const char *const *names, int *target,
                     GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    g_autofree char *typed = fold(node->text);
    for (int i = 0; names[i]; i++) {
        g_autofree char *name = fold(names[i]);
        if (g_str_equal(name, typed)) {
            *target = i;
            return TRUE;
        }
    }
    g_autofree char *advice = suggest_name(node->text, names);
    return node_fail(node, error, "unknown %s \"%s\"; %s", what, node->text, advice);
}

gboolean read_name(const YamlNode *node, const char *what, const char *const *names, char **target,
                   GError **error)
{
    int index = 0;
    if (!read_choice(node, what, names, &index, error))
        return FALSE;
    g_free(*target);
    *target = g_strdup(names[index]);
    return TRUE;
}

gboolean read_boolean(const YamlNode *node, gpointer target, GError **error)
{
    static const char *const WORDS[] = {"true", "false", "yes", "no", "on", "off", NULL};
    int word = 0;
    if (!read_choice(node, "truth value", WORDS, &word, error))
        return FALSE;
    *(gboolean *)target = word % 2 == 0;
    return TRUE;
}

gboolean read_integer(const YamlNode *node, int least, int most, int *target, GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    gint64 number;
    if (!g_ascii_string_to_signed(node->text, 10, least, most, &number, NULL))
        return node_fail(node, error, "expected a whole number from %d to %d, not \"%s\"", least, most,
                         node->text);
    *target = number;
    return TRUE;
}

gboolean read_list(const YamlNode *node, FieldReader *read_item, GStrv *target, GError **error)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *item = NULL;
        if (!read_item(node_item(node, i), &item, error))
            return FALSE;
        if (g_hash_table_add(seen, g_strdup(item)))
            g_strv_builder_add(items, item);
    }
    g_strfreev(*target);
    *target = g_strv_builder_end(items);
    return TRUE;
}

typedef struct {
    const char *spellings; /* a pattern */
    double factor;
} Unit;

static double unit_factor(const Unit *units, const char *name)
{
    for (; units->spellings; units++)
        if (g_regex_match_simple(units->spellings, name, G_REGEX_CASELESS, 0))
            return units->factor;
    return 0;
}

/* Sums terms such as "1h 30m". Returns 0 for anything else. That includes a number with no unit, because
 * 30 could be seconds or minutes. */
static double sum_terms(const char *text, const Unit *units)
{
    if (!g_regex_match_simple("^ *(\\d{1,15}(\\.\\d+)? *[a-z]+ *){1,4}$", text, G_REGEX_CASELESS, 0))
        return 0;
    g_autoptr(GRegex) term = g_regex_new("([\\d.]+) *([a-z]+)", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    double sum = 0;
    for (g_regex_match(term, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1), *unit = g_match_info_fetch(match, 2);
        double factor = unit_factor(units, unit);
        if (factor == 0)
            return 0;
        sum += g_ascii_strtod(number, NULL) * factor;
    }
    return sum;
}

static gboolean read_quantity(const YamlNode *node, const Unit *units, double most, const char *expected,
                              gint64 *target, GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    double amount = sum_terms(node->text, units);
    if (amount < 1 || amount > most)
        return node_fail(node, error, "expected %s, not \"%s\"", expected, node->text);
    *target = (gint64)amount;
    return TRUE;
}

gboolean read_size(const YamlNode *node, gpointer target, GError **error)
{
    static const Unit UNITS[] = {
        {"^(b|bytes?)$", 1}, {"^ki?b?$", 0x1p10}, {"^mi?b?$", 0x1p20},
        {"^gi?b?$", 0x1p30}, {"^ti?b?$", 0x1p40}, {0},
    };
    return read_quantity(node, UNITS, 0x1p50, "a size with its unit, such as 512M or 4G", target, error);
}

static const Unit TIME_UNITS[] = {
    {"^(s|secs?|seconds?)$", 1},
    {"^(m|mins?|minutes?)$", 60},
    {"^(h|hrs?|hours?)$", 3600},
    {"^(d|days?)$", 86400},
    {0},
};

gboolean read_age(const YamlNode *node, gpointer target, GError **error)
{
    return read_quantity(node, TIME_UNITS, 36500 * 86400.0, "an age with its unit, such as 12h or 90d",
                         target, error);
}

gboolean read_duration(const YamlNode *node, gpointer target, GError **error)
{
    /* As milliseconds, 24 days still fit the int that timers take. */
    return read_quantity(node, TIME_UNITS, 24 * 86400,
                         "a time with its unit, such as 90s, 30m or 1h30m, up to 24d", target, error);
}
