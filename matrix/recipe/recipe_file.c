#include "matrix/recipe/recipe_file.h"

#include "matrix/model/error.h"

#include <string.h>

#define MAX_PATH_BYTES 200

static const char *find_fault(const char *path)
{
    if (!*path)
        return "is empty";
    if (strlen(path) > MAX_PATH_BYTES)
        return "is longer than " G_STRINGIFY(MAX_PATH_BYTES) " bytes";
    if (!g_utf8_validate(path, -1, NULL) || g_regex_match_simple("[[:cntrl:]\\\\]|^\\s|\\s\\z", path, 0, 0))
        return "holds a backslash, a control character, a space at one end or bytes that are not UTF-8";
    if (g_regex_match_simple("^(/|~/)|(^|/)\\.\\.(/|\\z)", path, 0, 0))
        return "leads outside the project";
    if (g_regex_match_simple("(^|/)\\.?\\z", path, 0, 0))
        return "names a folder";
    return g_regex_match_simple("(^|/)\\.git(/|\\z)", path, 0, 0) ? "leads into .git" : NULL;
}

char *recipe_file_parse(const char *path, const char *setting, GError **error)
{
    const char *fault = find_fault(path);
    if (fault) {
        heddle_fail(error, HEDDLE_ERROR_USAGE,
                    "%s %s; give a file's path from the top of the project, with no .., such as ci/cuda.yml",
                    setting, fault);
        return NULL;
    }
    g_autofree char *rooted = g_canonicalize_filename(path, "/");
    return g_strdup(rooted + 1);
}

const char *recipe_file_name(const char *path)
{
    return path ? path : RECIPE_FILE;
}

const char *recipe_file_lock(const char *path)
{
    const char *name = recipe_file_name(path);
    gboolean is_yaml = g_str_has_suffix(name, ".yml") || g_str_has_suffix(name, ".yaml");
    int stem = (int)(is_yaml ? (gsize)(strrchr(name, '.') - name) : strlen(name));
    g_autofree char *lock = g_strdup_printf("%.*s.lock", stem, name);
    return g_intern_string(lock);
}

const char *recipe_file_option(const char *path)
{
    if (g_str_equal(recipe_file_name(path), RECIPE_FILE))
        return "";
    g_autofree char *word =
        g_regex_match_simple("[^\\w./-]", path, 0, 0) ? g_shell_quote(path) : g_strdup(path);
    g_autofree char *option = g_strconcat(" --recipe-file ", word, NULL);
    return g_intern_string(option);
}
