#include "runners/gpu/sysfs_mounts.h"

#include "matrix/gpu/inventory.h"
#include "matrix/model/each.h"
#include "runners/gpu/device_files.h"
#include "runners/system/fs.h"

#include <unistd.h>

/* Without these files libcuda runs nvidia-modprobe, if that is installed. nvidia-modprobe fails in a sandbox,
 * and then so does CUDA. */
static const char *const MODULE_STATES[] = {"/sys/module/nvidia/initstate",
                                            "/sys/module/nvidia_uvm/initstate"};

static const char *const MEMORY_LAYOUT[] = {
    "/sys/devices/system/node",            /* libcuda, NCCL and UCX */
    "/sys/devices/system/memory",          /* libcuda, where a card's memory is a NUMA node */
    "/sys/kernel/mm/transparent_hugepage", /* UCX */
};

/* The files of a card's PCI device that say which CPUs and memory are near it. Other files of the device map
 * the card's registers, and stay hidden. */
static const char *const CARD_AFFINITY[] = {"numa_node", "local_cpus", "local_cpulist"};

/* A driver in a container may have its own root with no sys/ in it. */
static char *locate(const char *path)
{
    g_autofree char *own = device_files_locate("/sys");
    return access(own, F_OK) == 0 ? device_files_locate(path) : g_strdup(path);
}

gboolean sysfs_has_driver_modules(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(MODULE_STATES); i++) {
        g_autofree char *path = locate(MODULE_STATES[i]);
        if (access(path, R_OK) != 0)
            return FALSE;
    }
    return TRUE;
}

static void mount_if_there(Sandbox *sandbox, const char *path)
{
    g_autofree char *source = locate(path);
    if (access(source, R_OK) == 0 && !sandbox_shows(sandbox, path))
        sandbox_mount(sandbox, MOUNT_READ_ONLY, source, path);
}

static void mount_affinity(Sandbox *sandbox, const Card *card)
{
    for (gsize i = 0; card->pci_address && i < G_N_ELEMENTS(CARD_AFFINITY); i++) {
        g_autofree char *path =
            g_build_filename("/sys/bus/pci/devices", card->pci_address, CARD_AFFINITY[i], NULL);
        mount_if_there(sandbox, path);
    }
}

/* UCX finds its network interfaces by the links in /sys/class/net. The machine's folder would show the
 * machine's addresses, and interfaces that the step does not have. So the step gets a folder that lists only
 * a loopback. */
static gboolean mount_loopback(Sandbox *sandbox, const char *folder, GError **error)
{
    static const char *const ATTRIBUTES[][2] = {
        {"type", "772\n"}, {"mtu", "65536\n"}, {"operstate", "unknown\n"}};
    g_autofree char *links = g_build_filename(folder, "class", NULL);
    g_autofree char *device = g_build_filename(folder, "lo", NULL);
    if (!fs_make_folder(links, error) || !fs_make_folder(device, error) ||
        !fs_symlink(links, "lo", "../../devices/virtual/net/lo", error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(ATTRIBUTES); i++) {
        g_autofree char *path = g_build_filename(device, ATTRIBUTES[i][0], NULL);
        if (!g_file_set_contents_full(path, ATTRIBUTES[i][1], -1, G_FILE_SET_CONTENTS_NONE, 0644, error))
            return FALSE;
    }
    sandbox_mount(sandbox, MOUNT_READ_ONLY, links, "/sys/class/net");
    sandbox_mount(sandbox, MOUNT_READ_ONLY, device, "/sys/devices/virtual/net/lo");
    return TRUE;
}

gboolean sysfs_mounts_add(Sandbox *sandbox, const GPtrArray *cards, const char *folder, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(MODULE_STATES); i++)
        mount_if_there(sandbox, MODULE_STATES[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(MEMORY_LAYOUT); i++)
        mount_if_there(sandbox, MEMORY_LAYOUT[i]);
    EACH (const Card, card, cards)
        mount_affinity(sandbox, card);
    return mount_loopback(sandbox, folder, error);
}
