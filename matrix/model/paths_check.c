#include "matrix/model/paths_check.h"

void paths_check_free(PathsCheck *check)
{
    g_clear_pointer(&check->source, source_free);
    g_free(check->hash);
    g_free(check->recipe);
    g_free(check->tier);
    g_strfreev(check->wider_tiers);
    g_free(check->ancestry);
    g_free(check->ref_ancestry);
    g_free(check);
}

json_t *paths_check_to_json(const PathsCheck *check)
{
    return json_pack("{so so ss so so sb ss ss*}", "wider_tiers", encode_strv(check->wider_tiers), "source",
                     source_to_json(check->source), "hash", check->hash, "recipe", encode_text(check->recipe),
                     "tier", encode_text(check->tier), "publishes", check->publishes, "ancestry",
                     check->ancestry, "ref_ancestry", check->ref_ancestry);
}

PathsCheck *paths_check_from_json(const json_t *json)
{
    if (!peek_text(json, "hash"))
        return NULL;
    PathsCheck *check = g_new(PathsCheck, 1);
    *check = (PathsCheck){
        .source = source_from_json(json_object_get(json, "source")),
        .hash = decode_text(json, "hash"),
        .recipe = decode_text(json, "recipe"),
        .tier = decode_text(json, "tier"),
        .wider_tiers = decode_strv(json, "wider_tiers"),
        .publishes = decode_boolean(json, "publishes"),
        .ancestry = decode_text(json, "ancestry"),
        .ref_ancestry = decode_text(json, "ref_ancestry"),
    };
    return check;
}
