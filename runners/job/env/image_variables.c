#include "runners/job/env/image_variables.h"

#include "runners/sandbox/root_fs.h"

static const char *const SEARCH_PATHS[] = {
    "LD_LIBRARY_PATH",    "LIBRARY_PATH",      "LD_RUN_PATH",     "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", NULL};
static const char *const REPLACED[] = {"LANG", "TZ", NULL};

void image_variables_add(GStrv *environment, char *const *of_image)
{
    for (; of_image && *of_image; of_image++) {
        if (!root_fs_passes_variable(*of_image))
            continue;
        g_auto(GStrv) parts = g_strsplit(*of_image, "=", 2);
        const char *name = parts[0], *value = parts[1], *ours = g_environ_getenv(*environment, name);
        g_autofree char *both =
            ours && *value && g_strv_contains(SEARCH_PATHS, name) ? g_strjoin(":", ours, value, NULL) : NULL;
        *environment = g_environ_setenv(*environment, name, both ? both : value,
                                        both || g_strv_contains(REPLACED, name));
    }
}
