#include "runners/sandbox/mounts.h"

#include "matrix/model/each.h"
#include "runners/system/fs.h"

static void mount_free(Mount *mount)
{
    g_free(mount->source);
    g_free(mount->target);
    g_free(mount);
}

GPtrArray *mounts_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)mount_free);
}

const Mount *mounts_add(GPtrArray *mounts, const char *option, const char *source, const char *target)
{
    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){option, g_strdup(source), g_strdup(target)};
    g_ptr_array_add(mounts, mount);
    return mount;
}

gboolean mounts_cover(const GPtrArray *mounts, const char *path)
{
    EACH (const Mount, mount, mounts)
        if (fs_contains(mount->target, path) && !g_str_equal(mount->target, path))
            return TRUE;
    return FALSE;
}
