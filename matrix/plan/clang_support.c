#include "matrix/plan/clang_support.h"

#include "matrix/model/each.h"

void clang_support_free(ClangSupport *support)
{
    g_free(support->pair);
    g_strfreev(support->archs);
    g_free(support->problem);
    g_free(support);
}

const ClangSupport *clang_support_find(const GPtrArray *list, const char *pair)
{
    EACH (const ClangSupport, support, list)
        if (g_strcmp0(support->pair, pair) == 0)
            return support;
    return NULL;
}

json_t *clang_support_to_json(const ClangSupport *support)
{
    return json_pack("{ss so so sb}", "pair", support->pair, "archs", encode_strv(support->archs), "problem",
                     encode_text(support->problem), "unsupported", support->unsupported);
}

ClangSupport *clang_support_from_json(const json_t *json)
{
    ClangSupport *support = g_new(ClangSupport, 1);
    *support = (ClangSupport){decode_text(json, "pair"), decode_strv(json, "archs"),
                              decode_text(json, "problem"), decode_boolean(json, "unsupported")};
    return support;
}
