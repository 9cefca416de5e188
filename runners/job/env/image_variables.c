#include "runners/job/env/image_variables.h"

#include <string.h>

static const char *const SEARCH_PATHS[] = {
    "LD_LIBRARY_PATH",    "LIBRARY_PATH",      "LD_RUN_PATH",     "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", NULL};
static const char *const REPLACED[] = {"LANG", "TZ", NULL};

/* A shell cannot export any other name. */
static gboolean may_be_set(const char *name)
{
    return *name && !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] &&
           !g_str_has_prefix(name, "HEDDLE_");
}

void image_variables_add(GStrv *environment, char *const *of_image)
{
    for (; of_image && *of_image; of_image++) {
        g_auto(GStrv) parts = g_strsplit(*of_image, "=", 2);
        if (g_strv_length(parts) < 2 || !may_be_set(parts[0]))
            continue;
        const char *name = parts[0], *value = parts[1], *ours = g_environ_getenv(*environment, name);
        g_autofree char *both =
            ours && *value && g_strv_contains(SEARCH_PATHS, name) ? g_strjoin(":", ours, value, NULL) : NULL;
        *environment = g_environ_setenv(*environment, name, both ? both : value,
                                        both || g_strv_contains(REPLACED, name));
    }
}
