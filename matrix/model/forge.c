#include "matrix/model/forge.h"

const char *const FORGE_TYPE_NAMES[] = {"github", "gitlab", "gitea", "forgejo", "generic", NULL};

Forge *forge_copy(const Forge *forge)
{
    Forge *copy = g_memdup2(forge, sizeof *forge);
    copy->secret = g_strdup(forge->secret);
    copy->api_url = g_strdup(forge->api_url);
    copy->repo = g_strdup(forge->repo);
    copy->token = g_strdup(forge->token);
    copy->context = g_strdup(forge->context);
    copy->branches = g_strdupv(forge->branches);
    copy->tags = g_strdupv(forge->tags);
    return copy;
}

void forge_free(Forge *forge)
{
    g_free(forge->secret);
    g_free(forge->api_url);
    g_free(forge->repo);
    g_free(forge->token);
    g_free(forge->context);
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
    json_object_update_new(json, json_pack("{ss? ss? ss*}", "secret", forge->secret, "token", forge->token,
                                           "context", forge->context));
    /* Reading a forge and writing it again must give the same text, so these are left out by default. */
    if (forge->no_comments)
        json_object_set_new(json, "comments", json_false());
    if (forge->secret_changed_at)
        json_object_set_new(json, "secret_changed_at", json_integer(forge->secret_changed_at));
    if (forge->token_changed_at)
        json_object_set_new(json, "token_changed_at", json_integer(forge->token_changed_at));
    return json;
}

/* Pasted text often ends with a line end. An empty field of a form means that there is no value. */
static void update_text(char **field, const json_t *json, const char *key)
{
    if (!json_object_get(json, key))
        return;
    g_autofree char *text = decode_text(json, key);
    g_free(*field);
    *field = text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

static void update_patterns(GStrv *field, const json_t *json, const char *key)
{
    const json_t *patterns = json_object_get(json, key);
    if (!patterns)
        return;
    g_strfreev(*field);
    *field = json_is_array(patterns) ? decode_strv(json, key) : NULL;
}

void forge_update_from_json(Forge *forge, const json_t *json)
{
    if (json_object_get(json, "type"))
        forge->type = decode_name(FORGE_TYPE_NAMES, peek_text(json, "type"), FORGE_GENERIC);
    update_text(&forge->secret, json, "secret");
    update_text(&forge->api_url, json, "api_url");
    update_text(&forge->repo, json, "repo");
    update_text(&forge->token, json, "token");
    update_text(&forge->context, json, "context");
    update_patterns(&forge->branches, json, "branches");
    update_patterns(&forge->tags, json, "tags");
    if (json_object_get(json, "comments"))
        forge->no_comments = json_is_false(json_object_get(json, "comments"));
    if (json_object_get(json, "poll"))
        forge->poll = decode_integer(json, "poll");
}

Forge *forge_from_json(const json_t *json)
{
    Forge *forge = g_new(Forge, 1);
    *forge = (Forge){
        .type = FORGE_GENERIC,
        .secret_changed_at = decode_integer(json, "secret_changed_at"),
        .token_changed_at = decode_integer(json, "token_changed_at"),
    };
    forge_update_from_json(forge, json);
    return forge;
}

gboolean forge_equal(const Forge *a, const Forge *b)
{
    if (!a || !b)
        return a == b;
    g_autoptr(json_t) first = forge_to_json(a), second = forge_to_json(b);
    return json_equal(first, second);
}

const char *forge_context(const Forge *forge)
{
    return forge->context ? forge->context : FORGE_DEFAULT_CONTEXT;
}

gboolean forge_posts_statuses(const Forge *forge)
{
    return forge && forge->repo && forge->token;
}

gboolean forge_posts_comments(const Forge *forge)
{
    return forge_posts_statuses(forge) && !forge->no_comments;
}

char *forge_files_url(ForgeType type, const char *repository_url, const char *commit)
{
    const char *pages = type == FORGE_GITHUB ? "blob" : type == FORGE_GITLAB ? "-/blob" : "src/commit";
    return type == FORGE_GENERIC || !commit ? NULL : g_strjoin("/", repository_url, pages, commit, NULL);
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
