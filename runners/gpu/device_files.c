#include "runners/gpu/device_files.h"

#include "matrix/model/text.h"

char *device_files_locate(const char *path)
{
    return g_strconcat(g_getenv("HEDDLE_DRIVER_ROOT") ? g_getenv("HEDDLE_DRIVER_ROOT") : "", path, NULL);
}

static gboolean exists(const char *path)
{
    g_autofree char *located = device_files_locate(path);
    return g_file_test(located, G_FILE_TEST_EXISTS);
}

const char *device_files_find_unsupported_platform(void)
{
    if (exists("/dev/dxg"))
        return "WSL2";
    /* Thor has /dev/nvidia0 like any card, and needs other files too. */
    g_autofree char *path = device_files_locate("/proc/device-tree/model");
    g_autofree char *model = NULL;
    gboolean named = g_file_get_contents(path, &model, NULL, NULL) && strstr(model, "Jetson");
    return named || exists("/dev/nvgpu") || exists("/dev/nvhost-ctrl-gpu") ? "a Jetson" : NULL;
}

GStrv device_files_of_card(unsigned minor)
{
    g_autofree char *own = g_strdup_printf("/dev/nvidia%u", minor);
    return g_strdupv((char *[]){own, "/dev/nvidiactl", "/dev/nvidia-uvm", NULL});
}

GStrv device_files_of_instance(unsigned minor, unsigned gpu_instance, unsigned compute_instance)
{
    g_auto(GStrv) shared = device_files_of_card(minor);
    g_autoptr(GStrvBuilder) nodes = g_strv_builder_new();
    g_strv_builder_addv(nodes, (const char **)shared);

    /* A line of this file looks like "gpu0/gi1/ci0/access 13". */
    g_autofree char *path = device_files_locate("/proc/driver/nvidia-caps/mig-minors");
    g_autofree char *table = NULL;
    g_file_get_contents(path, &table, NULL, NULL);
    g_autofree char *inner = g_strdup_printf("/ci%u", compute_instance);
    const char *levels[] = {"", inner};
    for (gsize i = 0; i < G_N_ELEMENTS(levels); i++) {
        g_autofree char *pattern =
            g_strdup_printf("^gpu%u/gi%u%s/access (\\d+)$", minor, gpu_instance, levels[i]);
        g_autofree char *number = text_find(pattern, table);
        g_autofree char *device_file = g_strconcat("/dev/nvidia-caps/nvidia-cap", number, NULL);
        g_strv_builder_add(nodes, device_file);
    }
    return g_strv_builder_end(nodes);
}
