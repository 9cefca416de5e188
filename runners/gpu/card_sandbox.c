#include "runners/gpu/card_sandbox.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/gpu/cuda_trial.h"
#include "runners/gpu/device_files.h"
#include "runners/gpu/loader_cache.h"
#include "runners/gpu/nvml.h"
#include "runners/gpu/sysfs_mounts.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <unistd.h>

#define WRAPPER_DIR_DRIVER "driver"
#define WRAPPER_DIR_LOADER_CACHE "ld.so.cache"
#define WRAPPER_DIR_SYSFS "sysfs"
#define WRAPPER_DIR_TRIAL "cuda-trial"
#define SMI "nvidia-smi"

char *card_sandbox_uuids(const CardSandbox *target)
{
    GString *uuids = g_string_new(NULL);
    EACH (const Card, card, target->cards)
        g_string_append_printf(uuids, "%s%s", uuids->len ? "," : "", card->uuid);
    return g_string_free(uuids, FALSE);
}

char *card_sandbox_libraries(const CardSandbox *target)
{
    return g_build_filename(target->wrapper_dir_inside, WRAPPER_DIR_DRIVER, NULL);
}

static TrialResult try_outside(const CardSandbox *target)
{
    SandboxSettings off = {.enabled = FALSE};
    g_autoptr(Sandbox) none = sandbox_new(&off);
    g_autofree char *program = g_build_filename(target->wrapper_dir, WRAPPER_DIR_TRIAL, NULL);
    g_autofree char *libraries = g_build_filename(target->wrapper_dir, WRAPPER_DIR_DRIVER, NULL);
    g_autofree char *uuids = card_sandbox_uuids(target);
    return cuda_trial_run(&(CudaTrial){none, program, libraries, uuids, CUDA_TRIAL_SECONDS});
}

/* The trial finds the same driver as a step whose recipe sets no LD_LIBRARY_PATH. */
static TrialResult try_inside(const CardSandbox *target)
{
    g_autofree char *program = g_build_filename(target->wrapper_dir_inside, WRAPPER_DIR_TRIAL, NULL);
    g_autofree char *driver = card_sandbox_libraries(target);
    g_autofree char *libraries = target->cuda_inside && !sandbox_root(target->sandbox)->folder
                                     ? g_strconcat(target->cuda_inside, "/lib64:", driver, NULL)
                                     : g_strdup(driver);
    g_autofree char *uuids = card_sandbox_uuids(target);
    return cuda_trial_run(&(CudaTrial){target->sandbox, program, libraries, uuids, CUDA_TRIAL_SECONDS});
}

static char *name_cards(const GPtrArray *cards)
{
    GString *names = g_string_new(NULL);
    EACH (const Card, card, cards) {
        g_autofree char *title = card_title(card);
        g_string_append_printf(names, "%s%s", names->len ? " with " : "", title);
    }
    return g_string_free(names, FALSE);
}

TrialDiagnosis card_sandbox_run_trial(const CardSandbox *target)
{
    g_auto(TrialResult) inside = try_inside(target);
    if (inside.end == TRIAL_PASSED)
        return (TrialDiagnosis){0};
    g_autofree char *cards = name_cards(target->cards);
    if (!target->enabled)
        return trial_diagnose(cards, &inside, NULL);
    g_auto(TrialResult) outside = try_outside(target);
    return trial_diagnose(cards, &inside, &outside);
}

/* Links a file of the machine into `folder` of the wrapper folder, unless a file with that name is there.
 * Returns its real path if it did so. */
static char *link_host_file(const CardSandbox *target, const char *path, const char *folder)
{
    g_autofree char *real = realpath(path, NULL), *name = g_path_get_basename(path);
    g_autofree char *link = g_build_filename(target->wrapper_dir, folder, name, NULL);
    return real && symlink(real, link) == 0 ? g_steal_pointer(&real) : NULL;
}

static void show_host_file(const CardSandbox *target, const char *path, const char *folder)
{
    g_autofree char *real = link_host_file(target, path, folder);
    if (real && !sandbox_shows(target->sandbox, real))
        sandbox_mount(target->sandbox, MOUNT_READ_ONLY, real, real);
}

/* An image may have other files at the driver's paths. So there the files are mounted in place of the links,
 * which serve only outside. */
static void mount_in_driver_folder(const CardSandbox *target, const char *path)
{
    g_autofree char *real = link_host_file(target, path, WRAPPER_DIR_DRIVER),
                    *name = g_path_get_basename(path);
    g_autofree char *inside = g_build_filename(target->wrapper_dir_inside, WRAPPER_DIR_DRIVER, name, NULL);
    if (real)
        sandbox_mount(target->sandbox, MOUNT_READ_ONLY, real, inside);
}

static gboolean mount_driver_in_image(const CardSandbox *target, GStrv libraries, const char *smi,
                                      GError **error)
{
    g_autofree char *inside = card_sandbox_libraries(target);
    sandbox_add_mount_folder(target->sandbox, inside);
    for (; *libraries; libraries++)
        mount_in_driver_folder(target, *libraries);
    if (smi)
        mount_in_driver_folder(target, smi);
    g_autofree char *cache = g_build_filename(target->wrapper_dir, WRAPPER_DIR_LOADER_CACHE, NULL);
    loader_cache_add_folder(target->sandbox, inside, cache);
    return !smi || fs_symlink(target->wrapper_dir, "bin/" SMI, "../" WRAPPER_DIR_DRIVER "/" SMI, error);
}

static gboolean link_driver(const CardSandbox *target, GError **error)
{
    g_autofree char *folder = g_build_filename(target->wrapper_dir, WRAPPER_DIR_DRIVER, NULL);
    if (!fs_make_folder(folder, error))
        return FALSE;
    g_auto(GStrv) libraries = nvml_find_libraries();
    g_autofree char *smi = g_find_program_in_path(SMI);
    if (sandbox_root(target->sandbox)->folder)
        return mount_driver_in_image(target, libraries, smi, error);
    for (GStrv path = libraries; *path; path++)
        show_host_file(target, *path, WRAPPER_DIR_DRIVER);
    if (smi)
        show_host_file(target, smi, "bin");
    return TRUE;
}

/* Lists each device file once. The strings are borrowed from the cards. */
static GPtrArray *list_device_files(const GPtrArray *cards)
{
    GPtrArray *files = g_ptr_array_new();
    EACH (const Card, card, cards)
        for (GStrv file = card->nodes; *file; file++)
            if (!g_ptr_array_find_with_equal_func(files, *file, g_str_equal, NULL))
                g_ptr_array_add(files, *file);
    return files;
}

static gboolean is_driver_set_up(const GPtrArray *device_files)
{
    EACH (const char, file, device_files) {
        g_autofree char *path = device_files_locate(file);
        if (access(path, F_OK) != 0)
            return FALSE;
    }
    return sysfs_has_driver_modules();
}

static gboolean mount_device_file(Sandbox *sandbox, const char *file, GError **error)
{
    g_autofree char *path = device_files_locate(file);
    if (access(path, R_OK) == 0) {
        sandbox_mount(sandbox, MOUNT_DEVICE, path, file);
        return TRUE;
    }
    int cause = errno;
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s: %s. %s", path, g_strerror(cause),
                       cause == ENOENT
                           ? "Install nvidia-modprobe, or run any CUDA program as root once after "
                             "each boot; in a container, pass the file in"
                           : "Give Heddle's user or container access to it");
}

gboolean card_sandbox_open(const CardSandbox *target, GError **error)
{
    g_autofree char *program = g_build_filename(target->wrapper_dir, WRAPPER_DIR_TRIAL, NULL);
    if (!link_driver(target, error) || !cuda_trial_write_program(program, error))
        return FALSE;
    g_autoptr(GPtrArray) device_files = list_device_files(target->cards);
    /* After a boot, the first CUDA program loads nvidia_uvm and makes the device files. It uses a setuid
     * helper, which does not work in a sandbox. */
    if (!is_driver_set_up(device_files)) {
        TrialResult first = try_outside(target);
        trial_result_clear(&first);
    }
    EACH (const char, file, device_files)
        if (!mount_device_file(target->sandbox, file, error))
            return FALSE;
    g_autofree char *sysfs = g_build_filename(target->wrapper_dir, WRAPPER_DIR_SYSFS, NULL);
    return sysfs_mounts_add(target->sandbox, target->cards, sysfs, error);
}
