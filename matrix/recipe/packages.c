/* The packages that a recipe asks for. */
#include "matrix/recipe/sections.h"

/* Package names become arguments of an installer that runs outside the sandbox. So a name must not look
 * like an option, a channel, a URL or a file. */
static gboolean read_package(const YamlNode *node, gpointer target, GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    g_autoptr(GRegex) padding = g_regex_new("\\s*([=<>!~,|])\\s*", 0, 0, NULL);
    g_autofree char *lower = g_strstrip(g_ascii_strdown(node->text, -1));
    g_autofree char *package = g_regex_replace(padding, lower, -1, 0, "\\1", 0, NULL);
    if (!package ||
        !g_regex_match_simple("^[a-z0-9_][a-z0-9_.+-]*([=<>!~]=?[0-9*][a-z0-9_.*+,|=<>!~]*)?\\z", package, 0,
                              0) ||
        g_regex_match_simple("\\.(conda|tar\\.bz2|ya?ml|txt|json|lock)\\z", package, 0, 0))
        return node_fail(node, error, "expected a conda-forge package, like eigen or cmake=3.28, not \"%s\"",
                         node->text);
    *(char **)target = g_steal_pointer(&package);
    return TRUE;
}

gboolean read_packages(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_package, target, error);
}
