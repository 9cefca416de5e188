#include "matrix/verdict/build_target.h"

#include <fnmatch.h>

static const char *from_project(const BuildTarget *target, const char *path)
{
    gsize length = strlen(target->project);
    return g_str_has_prefix(path, target->project) && path[length] == '/' ? path + length + 1 : path;
}

const char *build_target_name_source(const BuildTarget *target, const Compile *compile)
{
    return from_project(target, compile->tracked ? compile->tracked : compile->source);
}

gboolean build_target_ignores_path(const BuildTarget *target, const char *path)
{
    for (const char *const *pattern = target->ignore; *pattern; pattern++)
        if (fnmatch(*pattern, path, FNM_LEADING_DIR) == 0 ||
            (g_str_has_prefix(*pattern, "**/") &&
             fnmatch(*pattern + strlen("**/"), path, FNM_LEADING_DIR) == 0))
            return TRUE;
    return FALSE;
}

gboolean build_target_ignores(const BuildTarget *target, const Compile *compile)
{
    return build_target_ignores_path(target, from_project(target, compile->source)) ||
           (compile->tracked && build_target_ignores_path(target, from_project(target, compile->tracked)));
}

gboolean build_target_is_other_cpu(const BuildTarget *target, const Compile *compile)
{
    return compile->cpu && !g_str_equal(compile->cpu, target->compiler->cpu);
}

gboolean build_target_fail(FailedCheck *check, const char *subject, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *check = (FailedCheck){CATEGORY_WRONG_TARGET, g_strdup(subject), g_utf8_make_valid(message, -1),
                           g_strdup(hint)};
    return FALSE;
}
