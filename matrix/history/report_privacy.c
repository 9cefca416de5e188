#include "matrix/history/report_privacy.h"

#include "matrix/model/each.h"

static gboolean may_need_login(const Submodule *submodule, gboolean has_credentials)
{
    return has_credentials || !g_regex_match_simple("\\Ahttps?://", submodule->url ?: "", 0, 0);
}

gboolean report_privacy_has_private_inputs(const Build *build, const Recipe *recipe, gboolean has_credentials)
{
    if (build->request->from_fork)
        return FALSE;
    if (!recipe || recipe->fetch)
        return TRUE;
    if (build->source)
        EACH (const Submodule, submodule, build->source->submodules)
            if (may_need_login(submodule, has_credentials))
                return TRUE;
    g_auto(GStrv) secrets = recipe_secrets(recipe, NULL);
    return *secrets != NULL;
}
