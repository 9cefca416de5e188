#include "runners/toolchain/install.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/conda.h"
#include "runners/toolchain/debian_toolkit.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/nvidia_archives.h"
#include "runners/toolchain/toolchain_dir.h"
#include "runners/toolchain/toolkit.h"

#include <errno.h>
#include <stdlib.h>

static gboolean has_cross_runtime(const Toolkit *toolkit)
{
    g_autofree char *runtime = toolkit_cross_runtime(toolkit);
    return runtime != NULL;
}

/* Why the toolchain does not satisfy the request, or NULL. */
static char *explain_unsuitable(const Toolchain *toolchain, const ToolchainRequest *request)
{
    if (toolchain->problem || !toolchain->toolkit)
        return g_strdup(toolchain->problem);
    g_autofree char *lacking = toolkit_lacks(toolchain->toolkit, request->parts);
    if (lacking)
        return g_strdup_printf("it lacks %s", lacking);
    if (request->platform != platform_native() && !has_cross_runtime(toolchain->toolkit))
        return g_strdup_printf("it has no runtime for %s", request->platform->cpu);
    return NULL;
}

/* A download enters the store only after a probe has shown that it satisfies the request. */
static Toolchain *check_staged(const ToolchainDir *dir, const ToolchainRequest *request, GError **error)
{
    g_autoptr(Toolchain) staged = toolchain_load(dir->folder, request->key, dir->staging, ORIGIN_KEPT);
    g_autofree char *why = explain_unsuitable(staged, request);
    if (why)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "what was downloaded does not work as such: %s", why);
    return why ? NULL : g_steal_pointer(&staged);
}

/* Returns the request plus whatever the installed toolkit has, since other recipes may rely on that. */
static ToolchainRequest *add_installed_components(const ToolchainRequest *request, const Toolchain *present,
                                                  GError **error)
{
    const Toolkit *toolkit = present && present->origin == ORIGIN_INSTALLED ? present->toolkit : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)request->parts);
    if (toolkit)
        g_strv_builder_addv(builder, (const char **)toolkit->components);
    g_auto(GStrv) parts = g_strv_builder_end(builder);
    return toolchain_request_new(request->name,
                                 toolkit && has_cross_runtime(toolkit) ? platform_other() : request->platform,
                                 parts, error);
}

/* Fills the staging folder, and returns a pin that lacks only the version. */
static json_t *fetch(const ToolchainSettings *settings, const ToolchainDir *dir,
                     const ToolchainRequest *request, const char *source, GError **error)
{
    g_autoptr(GError) absence = NULL;
    if (g_strcmp0(source, SOURCE_NVIDIA) != 0) {
        json_t *files = conda_install(settings, request, dir->staging, &absence);
        if (files)
            return json_pack("{ss so}", "source", SOURCE_CONDA, "files", files);
        if (source || request->kind != TOOLCHAIN_TOOLKIT ||
            heddle_error_code(absence) != HEDDLE_ERROR_NOT_FOUND) {
            g_propagate_error(error, g_steal_pointer(&absence));
            return NULL;
        }
    }
    json_t *files = fs_remove(dir->staging, error)
                        ? nvidia_archives_install(settings, request, dir->staging, error)
                        : NULL;
    if (!files && absence)
        g_prefix_error(error, "%s\nAs for NVIDIA's archives, ", absence->message);
    return files ? json_pack("{ss so}", "source", SOURCE_NVIDIA, "files", files) : NULL;
}

/* A damaged copy is removed only now that a good copy is ready. */
static char *commit(ToolchainDir *dir, const ToolchainRequest *request, const json_t *pin, GError **error)
{
    g_autofree char *slot = toolchain_dir_slot(request->key, request->parts);
    g_autofree char *destination = toolchain_dir_install_path(dir->folder, slot, pin);
    g_autoptr(Toolchain) stored = toolchain_load(dir->folder, request->key, destination, ORIGIN_KEPT);
    g_autofree char *why = explain_unsuitable(stored, request);
    if ((why || !stored->pin) && !fs_remove(destination, error))
        return NULL;
    return toolchain_dir_commit(dir, slot, pin, error);
}

static Toolchain *choose(ToolchainDir *dir, const char *key, const char *slot, const char *root,
                         GError **error)
{
    if (!toolchain_dir_set_slot(dir, slot, root, error))
        return NULL;
    return toolchain_load(dir->folder, key, root,
                          fs_contains(dir->folder, root) ? ORIGIN_INSTALLED : ORIGIN_ADDED);
}

static Toolchain *install_anew(const ToolchainSettings *settings, ToolchainDir *dir,
                               const ToolchainRequest *request, const char *source, const char *slot,
                               GError **error)
{
    g_autoptr(json_t) pin = fetch(settings, dir, request, source, error);
    g_autoptr(Toolchain) staged = pin ? check_staged(dir, request, error) : NULL;
    if (!staged)
        return NULL;
    json_object_set_new(pin, "version", json_string(toolchain_version(staged)));

    g_autofree char *pin_error = pin_problem(request->key, pin);
    if (pin_error) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no lock could hold it: %s", pin_error);
        return NULL;
    }
    g_autofree char *root = commit(dir, request, pin, error);
    return root ? choose(dir, request->key, slot, root, error) : NULL;
}

Toolchain *install_request(const ToolchainSettings *settings, const ToolchainRequest *request,
                           const char *source, GError **error)
{
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    if (!dir)
        return NULL;
    g_autoptr(Toolchain) present = toolchain_chosen(dir->folder, request);
    if (present && present->origin == ORIGIN_INSTALLED) {
        g_autofree char *why = explain_unsuitable(present, request);
        if (!why && present->pin && (!source || pin_is_from(present->pin, source)))
            return g_steal_pointer(&present);
    }

    g_autoptr(ToolchainRequest) whole = add_installed_components(request, present, error);
    g_autofree char *slot = toolchain_dir_slot(request->key, request->parts);
    Toolchain *installed = whole ? install_anew(settings, dir, whole, source, slot, error) : NULL;
    if (!installed)
        g_prefix_error(error, "cannot install %s: ", request->key);
    return installed;
}

Toolchain *install_fallback(const ToolchainSettings *settings, const ToolchainRequest *request,
                            GError **error)
{
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    if (!dir)
        return NULL;
    g_autoptr(Toolchain) present = toolchain_fallback(dir->folder, request->key);
    if (present && !present->problem && present->pin)
        return g_steal_pointer(&present);

    g_autofree char *slot = toolchain_dir_fallback_slot(request->key);
    Toolchain *installed = install_anew(settings, dir, request, SOURCE_CONDA, slot, error);
    if (!installed)
        g_prefix_error(error, "cannot install a fallback for %s: ", request->key);
    return installed;
}

static gboolean stage_pin(const ToolchainSettings *settings, const ToolchainDir *dir,
                          const ToolchainRequest *request, json_t *pin, GError **error)
{
    json_t *files = json_object_get(pin, "files");
    if (pin_is_from(pin, SOURCE_NVIDIA)
            ? !nvidia_archives_install_files(settings, request, files, dir->staging, error)
            : !conda_install_files(settings, request, files, dir->staging, error))
        return FALSE;
    /* Components that the pin lacks are the lock's fault, and are reported as that. */
    ToolchainRequest bare = *request;
    bare.parts = NULL;
    g_autoptr(Toolchain) staged = check_staged(dir, &bare, error);
    if (!staged)
        return FALSE;
    return g_strcmp0(toolchain_version(staged), peek_text(pin, "version")) == 0 ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       "its files are not those of the version that it names");
}

Toolchain *install_pin(const ToolchainSettings *settings, const ToolchainRequest *request, json_t *pin,
                       GError **error)
{
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    if (!dir)
        return NULL;
    g_autofree char *slot = toolchain_dir_slot(request->key, request->parts);
    g_autofree char *destination = toolchain_dir_install_path(dir->folder, slot, pin);
    g_autoptr(Toolchain) present = toolchain_load(dir->folder, request->key, destination, ORIGIN_KEPT);
    if (!present->problem && present->pin)
        return g_steal_pointer(&present);

    g_autofree char *root =
        stage_pin(settings, dir, request, pin, error) ? commit(dir, request, pin, error) : NULL;
    if (!root)
        g_prefix_error(error, "cannot install %s from %s: ", request->key,
                       recipe_file_lock(settings->recipe_file));
    return root ? toolchain_load(dir->folder, request->key, root, ORIGIN_KEPT) : NULL;
}

static gboolean add_chosen(GPtrArray *added, ToolchainDir *dir, const char *key, const char *root,
                           GError **error)
{
    g_autofree char *slot = toolchain_dir_slot(key, NULL);
    Toolchain *toolchain = choose(dir, key, slot, root, error);
    if (toolchain)
        g_ptr_array_add(added, toolchain);
    return toolchain != NULL;
}

static gboolean add_toolkit(GPtrArray *added, ToolchainDir *dir, const char *root, GError **error)
{
    g_autoptr(Toolkit) toolkit = toolkit_probe(dir->folder, root, error);
    return toolkit && add_chosen(added, dir, toolkit->name, root, error);
}

static gboolean add_gathered(GPtrArray *added, ToolchainDir *dir, const char *usr, GError **error)
{
    if (!debian_toolkit_gather(usr, dir->staging, error))
        return FALSE;
    g_autoptr(Toolkit) toolkit = toolkit_probe(dir->folder, dir->staging, error);
    g_autoptr(json_t) pin = toolkit ? toolkit_machine_pin(dir->folder, toolkit, error) : NULL;
    if (!pin)
        return FALSE;
    /* The pin does not cover libraries, and the system may have more of them than last time. So replace any
     * earlier copy. */
    g_autofree char *destination = toolchain_dir_install_path(dir->folder, toolkit->name, pin);
    g_autofree char *root =
        fs_remove(destination, error) ? toolchain_dir_commit(dir, toolkit->name, pin, error) : NULL;
    return root && add_chosen(added, dir, toolkit->name, root, error);
}

static gboolean add_compilers(GPtrArray *added, ToolchainDir *dir, const char *root, GError **error)
{
    g_autoptr(GPtrArray) compilers = compilers_in(dir->folder, root);
    EACH (const Compiler, compiler, compilers) {
        g_autofree char *key = compiler_key(compiler);
        if (!add_chosen(added, dir, key, root, error))
            return FALSE;
    }
    return added->len > 0 ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "it has no bin/nvcc, bin/g++ or bin/clang++; name the folder above bin");
}

GPtrArray *install_folder(const ToolchainSettings *settings, const char *path, GError **error)
{
    g_autofree char *root = realpath(path, NULL);
    if (!root) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "cannot add %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(ToolchainDir) dir = toolchain_dir_open(settings->folder, error);
    if (!dir)
        return NULL;

    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
    g_autofree char *usr = debian_toolkit_find_usr(root);
    gboolean done = usr                           ? add_gathered(added, dir, usr, error)
                    : fs_exists(root, "bin/nvcc") ? add_toolkit(added, dir, root, error)
                                                  : add_compilers(added, dir, root, error);
    if (!done)
        g_prefix_error(error, "cannot add %s: ", path);
    return done ? g_steal_pointer(&added) : NULL;
}

gboolean install_remove(const ToolchainSettings *settings, const char *name, GError **error)
{
    g_autoptr(ToolchainRequest) request = toolchain_request_new(name, platform_native(), NULL, error);
    g_autoptr(ToolchainDir) dir = request ? toolchain_dir_open(settings->folder, error) : NULL;
    if (!dir)
        return FALSE;
    static const char *const ENDINGS[] = {
        [TOOLCHAIN_TOOLKIT] = "", [TOOLCHAIN_COMPILER] = "@*", [TOOLCHAIN_PACKAGES] = "-*"};
    g_autofree char *slots = g_strconcat(name, ENDINGS[request->kind], NULL);
    int removed = toolchain_dir_remove(dir, slots, error);
    if (removed == 0)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s was neither added nor installed, so it is not Heddle's to remove; see `heddle "
                    "toolchain list`",
                    name);
    g_autofree char *unpacked = g_build_filename(dir->folder, PACKAGE_CACHE, NULL);
    return removed > 0 && (request->kind != TOOLCHAIN_PACKAGES || fs_remove(unpacked, error));
}
