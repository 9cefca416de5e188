/* Reads `paths`: the files whose change starts a build. */
#include "matrix/recipe/sections.h"

#include <string.h>

#define MAX_PATTERNS 256
#define MAX_PATTERN_BYTES 200

static const char *find_fault(const char *pattern)
{
    if (!*pattern)
        return "has nothing after the !; write the pattern straight after it, like \"!docs/**\"";
    if (g_regex_match_simple("[[:cntrl:]]|^\\s|\\s\\z", pattern, 0, 0))
        return "has a control character, or a space at one end; remove it";
    if (strchr(pattern, '\\'))
        return "holds a backslash; separate folders with /";
    if (strpbrk(pattern, "[]{}") || pattern[0] == '!')
        return "is not understood: the only wildcards are *, ** and ?; write one pattern for each choice";
    if (strstr(pattern, "***"))
        return "has three stars in a row; write * within a name, or ** across folders";
    if (pattern[0] == '~' || strchr(pattern, '$'))
        return "is not expanded; write a path from the top of the project, with * for what varies";
    if (g_regex_match_simple("^/|(^|/)\\.\\.(/|\\z)", pattern, 0, 0))
        return "is not inside the project; write a path from its top with no .., like src/**";
    return NULL;
}

/* The caller frees the result. */
static char *read_pattern(const YamlNode *node, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(node, &text, error))
        return NULL;
    if (strlen(text) > MAX_PATTERN_BYTES) {
        node_fail(node, error, "this pattern is longer than %d bytes, which is the limit", MAX_PATTERN_BYTES);
        return NULL;
    }
    gboolean negated = text[0] == '!';
    const char *fault = find_fault(text + negated);
    if (fault) {
        node_fail(node, error, "\"%s\" %s", text, fault);
        return NULL;
    }
    g_autofree char *rooted = g_canonicalize_filename(text + negated, "/");
    const char *contents = !rooted[1] ? "**" : g_str_has_suffix(text, "/") ? "/**" : "";
    return g_strconcat(negated ? "!" : "", rooted + 1, contents, NULL);
}

/* Unlike read_list, this keeps repeats, since the last pattern that matches decides. */
gboolean read_paths(const YamlNode *node, gpointer target, GError **error)
{
    if (node_count(node) == 0)
        return node_fail(node, error, "this lists no path; give one, like \"src/**\", or remove the key");
    if (node_count(node) > MAX_PATTERNS)
        return node_fail(node, error, "more than %d patterns, which is the limit", MAX_PATTERNS);
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *pattern = read_pattern(node_item(node, i), error);
        if (!pattern)
            return FALSE;
        if (i == 0 && pattern[0] == '!')
            return node_fail(
                node_item(node, i), error,
                "a pattern with ! takes files out of those before it; start the list with \"**\"");
        g_strv_builder_add(patterns, pattern);
    }
    g_strfreev(*(GStrv *)target);
    *(GStrv *)target = g_strv_builder_end(patterns);
    return TRUE;
}
