#include "matrix/model/forge.h"

const char *const FORGE_TYPE_NAMES[] = {"github", "gitlab", "gitea", "forgejo", "generic", NULL};

void forge_free(Forge *forge)
{
    g_free(forge->secret);
    g_free(forge->api_url);
    g_free(forge->repo);
    g_free(forge->token);
    g_strfreev(forge->branches);
    g_strfreev(forge->tags);
    g_free(forge);
}

json_t *forge_settings_to_json(const Forge *forge)
{
    return json_pack("{ss ss? ss? so? so? sI}", "type", FORGE_TYPE_NAMES[forge->type], "api_url",
                     forge->api_url, "repo", forge->repo, "branches",
                     forge->branches ? encode_strv(forge->branches) : NULL, "tags",
                     forge->tags ? encode_strv(forge->tags) : NULL, "poll", (json_int_t)forge->poll);
}

json_t *forge_to_json(const Forge *forge)
{
    json_t *json = forge_settings_to_json(forge);
    json_object_update_new(json, json_pack("{ss? ss?}", "secret", forge->secret, "token", forge->token));
    /* Reading a forge and writing it again must give the same text, so a time of 0 is left out. */
    if (forge->secret_changed_at)
        json_object_set_new(json, "secret_changed_at", json_integer(forge->secret_changed_at));
    if (forge->token_changed_at)
        json_object_set_new(json, "token_changed_at", json_integer(forge->token_changed_at));
    return json;
}

/* Pasted text often ends with a line end. An empty field of a form means that there is no value. */
static char *decode_trimmed(const json_t *json, const char *key)
{
    g_autofree char *text = decode_text(json, key);
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

static GStrv decode_patterns(const json_t *json, const char *key)
{
    return json_is_array(json_object_get(json, key)) ? decode_strv(json, key) : NULL;
}

Forge *forge_from_json(const json_t *json)
{
    Forge *forge = g_new(Forge, 1);
    *forge = (Forge){
        .type = decode_name(FORGE_TYPE_NAMES, peek_text(json, "type"), FORGE_GENERIC),
        .secret = decode_trimmed(json, "secret"),
        .api_url = decode_trimmed(json, "api_url"),
        .repo = decode_trimmed(json, "repo"),
        .token = decode_trimmed(json, "token"),
        .branches = decode_patterns(json, "branches"),
        .tags = decode_patterns(json, "tags"),
        .poll = decode_integer(json, "poll"),
        .secret_changed_at = decode_integer(json, "secret_changed_at"),
        .token_changed_at = decode_integer(json, "token_changed_at"),
    };
    return forge;
}

gboolean forge_posts_statuses(const Forge *forge)
{
    return forge && forge->repo && forge->token;
}

gboolean forge_filter_admits(char *const *patterns, const char *name)
{
    gboolean admitted = !patterns || (patterns[0] && patterns[0][0] == '!');
    for (; patterns && *patterns; patterns++) {
        gboolean negated = **patterns == '!';
        if (g_pattern_match_simple(*patterns + negated, name))
            admitted = !negated;
    }
    return admitted;
}
