#include "runners/toolchain/package_store.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/toolchain/conda.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/package_solver.h"
#include "runners/toolchain/toolchain_dir.h"

#include <stdlib.h>
#include <sys/stat.h>

/* `cuda` is NULL for the slot of a set that serves every toolkit. */
static char *slot_of(const PackageSet *set, const char *cuda)
{
    g_autofree char *slot = toolchain_dir_slot(PACKAGES_KEY, set->specs);
    return g_strjoin("-cuda-", slot, cuda, NULL);
}

static Toolchain *load(const char *folder, const char *path, ToolchainOrigin origin)
{
    g_autoptr(Toolchain) stored = toolchain_load(folder, PACKAGES_KEY, path, origin);
    return stored->problem || !stored->pin ? NULL : g_steal_pointer(&stored);
}

static Toolchain *load_slot(const char *folder, const PackageSet *set, const char *cuda, gint64 max_age)
{
    g_autofree char *slot = slot_of(set, cuda);
    g_autofree char *link = g_build_filename(folder, slot, NULL);
    struct stat status;
    g_autoptr(Toolchain) stored = lstat(link, &status) == 0 ? load(folder, link, ORIGIN_INSTALLED) : NULL;
    if (stored && pin_unsupported(stored->pin) && llabs(time(NULL) - status.st_mtime) >= max_age)
        return NULL;
    return g_steal_pointer(&stored);
}

Toolchain *package_store_find(const char *folder, const PackageSet *set, gint64 max_age)
{
    Toolchain *own = load_slot(folder, set, set->cuda, max_age);
    if (own)
        return own;
    /* Heddle 0.1.0 put any set into this slot, whatever toolkit it was built for. */
    g_autoptr(Toolchain) shared = load_slot(folder, set, NULL, max_age);
    return shared && package_files_suit(json_object_get(shared->pin, "files"), set->specs, set->cuda)
               ? g_steal_pointer(&shared)
               : NULL;
}

Toolchain *package_store_find_pin(const char *folder, const PackageSet *set, const json_t *pin)
{
    g_autofree char *slot = slot_of(set, NULL);
    g_autofree char *path = toolchain_dir_install_path(folder, slot, pin);
    return load(folder, path, ORIGIN_KEPT);
}

/* Moves what is staged into the store. A damaged copy is removed only now that a good copy is ready. */
static Toolchain *commit(ToolchainDir *dir, const PackageSet *set, const json_t *pin, GError **error)
{
    Toolchain *present = package_store_find_pin(dir->folder, set, pin);
    if (present)
        return present;
    g_autofree char *slot = slot_of(set, NULL);
    g_autofree char *destination = toolchain_dir_install_path(dir->folder, slot, pin);
    g_autofree char *root =
        fs_remove(destination, error) ? toolchain_dir_commit(dir, slot, pin, error) : NULL;
    return root ? toolchain_load(dir->folder, PACKAGES_KEY, root, ORIGIN_KEPT) : NULL;
}

/* Fills the staging folder, and returns its pin. */
static json_t *stage(const ToolchainSettings *settings, const ToolchainDir *dir, const PackageSet *set,
                     GError **error)
{
    g_auto(PackageSolution) solution = {0};
    if (!package_solve(settings, set, &solution, error))
        return NULL;
    g_autoptr(json_t) pin = json_pack("{ss so ss*}", "source", SOURCE_CONDA, "specs", encode_strv(set->specs),
                                      "cuda", solution.serves_any_toolkit ? NULL : set->cuda);
    if (solution.unsupported) {
        json_object_set_new(pin, "unsupported", encode_text(solution.unsupported));
        return fs_make_folder(dir->staging, error) ? g_steal_pointer(&pin) : NULL;
    }
    g_printerr("Installing %s from " SOURCE_CONDA "\n", set->key);
    json_t *files = conda_install_packages(settings, solution.specs, solution.driver, dir->staging, error);
    if (!files)
        return NULL;
    json_object_set_new(pin, "files", files);
    g_autofree char *problem = pin_problem(PACKAGES_KEY, pin);
    if (problem)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no lock could hold it: %s", problem);
    return problem ? NULL : g_steal_pointer(&pin);
}

Toolchain *package_store_install(const ToolchainSettings *settings, const PackageSet *set, gint64 max_age,
                                 GError **error)
{
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    Toolchain *present = dir ? package_store_find(dir->folder, set, max_age) : NULL;
    if (!dir || present)
        return present;
    g_printerr("Solving %s\n", set->key);
    g_autoptr(json_t) pin = stage(settings, dir, set, error);
    g_autoptr(Toolchain) stored = pin ? commit(dir, set, pin, error) : NULL;
    g_autofree char *slot = slot_of(set, peek_text(pin, "cuda"));
    return stored && toolchain_dir_set_slot(dir, slot, stored->root, error) ? g_steal_pointer(&stored) : NULL;
}

Toolchain *package_store_install_pin(const ToolchainSettings *settings, const PackageSet *set, json_t *pin,
                                     GError **error)
{
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    Toolchain *present = dir ? package_store_find_pin(dir->folder, set, pin) : NULL;
    if (!dir || present)
        return present;
    g_autoptr(ToolchainRequest) request = toolchain_request_new(PACKAGES_KEY, platform_native(), NULL, error);
    return conda_install_files(settings, request, json_object_get(pin, "files"), dir->staging, error)
               ? commit(dir, set, pin, error)
               : NULL;
}

GPtrArray *package_store_list(const char *folder)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_auto(GStrv) slots = fs_glob(folder, PACKAGES_KEY "-*");
    for (GStrv slot = slots; *slot; slot++) {
        char *root = realpath(*slot, NULL);
        if (root)
            g_hash_table_add(chosen, root);
    }
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
    g_auto(GStrv) paths = fs_glob(folder, "store/" PACKAGES_KEY "-*");
    for (GStrv path = paths; *path; path++) {
        Toolchain *stored = load(folder, *path, ORIGIN_KEPT);
        if (stored && g_hash_table_contains(chosen, stored->root))
            stored->origin = ORIGIN_INSTALLED;
        if (stored)
            g_ptr_array_add(sets, stored);
    }
    return sets;
}
