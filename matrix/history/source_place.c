#include "matrix/history/source_place.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"

#define CHECKOUT "/src/"

static gboolean is_in_submodule(const Source *source, const char *path)
{
    EACH (const Submodule, submodule, source->submodules)
        if (g_str_has_prefix(path, submodule->path) && path[strlen(submodule->path)] == '/')
            return TRUE;
    return FALSE;
}

char *source_place_path(const Source *source, const char *printed)
{
    /* Meson and Ninja print paths from the build folder. */
    while (g_str_has_prefix(printed, "../"))
        printed += strlen("../");
    g_autofree char *absolute = g_canonicalize_filename(printed, CHECKOUT);
    if (!g_str_has_prefix(absolute, CHECKOUT) || is_in_submodule(source, absolute + strlen(CHECKOUT)))
        return NULL;
    return g_strdup(absolute + strlen(CHECKOUT));
}

gint64 source_place_line(const Cause *cause)
{
    const char *file = cause->file && cause->text ? strstr(cause->text, cause->file) : NULL;
    g_autofree char *after = file ? g_utf8_make_valid(file + strlen(cause->file), -1) : NULL;
    g_autofree char *line = after ? text_find("\\A(?:[(:]|\"?, line )(\\d{1,9})\\b", after) : NULL;
    return line ? g_ascii_strtoll(line, NULL, 10) : 0;
}
