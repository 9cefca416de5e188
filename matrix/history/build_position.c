#include "matrix/history/build_position.h"

#include "matrix/model/each.h"
#include "matrix/model/source.h"

gboolean build_position_tier_is_whole(const Recipe *recipe, const char *tier)
{
    if (!tier)
        return TRUE;
    if (recipe)
        EACH (const Tier, candidate, recipe->tiers)
            if (g_str_equal(candidate->name, tier))
                return candidate->cover == COVER_FULL && candidate->cells->len == 0;
    return FALSE;
}

char *build_position_credit(const char *requested_ref, gboolean ref_reaches_commit)
{
    g_autofree char *ref =
        g_strconcat(g_str_has_prefix(requested_ref, "refs/") ? "" : BRANCH_PREFIX, requested_ref, NULL);
    gboolean must_reach = g_str_has_prefix(ref, BRANCH_PREFIX) || g_str_has_prefix(ref, TAG_PREFIX);
    return ref_reaches_commit || !must_reach ? g_steal_pointer(&ref) : NULL;
}

void build_position_place_rerun(BuildRecord *rerun, const BuildRecord *latest, const char *tip)
{
    if (latest && !latest->result_summary_id && g_str_equal(latest->commit, rerun->commit))
        rerun->rerun = FALSE;
    else if (g_strcmp0(rerun->commit, tip) != 0)
        g_clear_pointer(&rerun->ref, g_free);
}

gboolean build_position_follows_branch(const char *requested_base, const char *own_ref)
{
    return !requested_base && own_ref && g_str_has_prefix(own_ref, BRANCH_PREFIX);
}

char *build_position_base_ref(const char *requested_base, const char *own_ref, const char *default_ref)
{
    if (requested_base)
        return g_strconcat(BRANCH_PREFIX, requested_base, NULL);
    return build_position_follows_branch(NULL, own_ref) ? NULL : g_strdup(default_ref);
}
