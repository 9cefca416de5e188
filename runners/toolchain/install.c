#include "runners/toolchain/install.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/tree.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/conda.h"
#include "runners/toolchain/debian.h"
#include "runners/toolchain/lock.h"
#include "runners/toolchain/nvidia.h"
#include "runners/toolchain/shelf.h"
#include "runners/toolchain/toolkit.h"

#include <errno.h>
#include <stdlib.h>

static gboolean has_cross_runtime(const Toolkit *toolkit)
{
    g_autofree char *runtime = toolkit_cross_runtime(toolkit);
    return runtime != NULL;
}

/* Why the toolchain does not do, or NULL. */
static char *shortfall(const Toolchain *toolchain, const Wish *wish)
{
    if (toolchain->problem || !toolchain->toolkit)
        return g_strdup(toolchain->problem);
    g_autofree char *lacking = toolkit_lacks(toolchain->toolkit, wish->parts);
    if (lacking)
        return g_strdup_printf("it lacks %s", lacking);
    if (wish->platform != platform_native() && !has_cross_runtime(toolchain->toolkit))
        return g_strdup_printf("it has no runtime for %s", wish->platform->cpu);
    return NULL;
}

/* Nothing enters the store before it has shown that it is what was asked for. */
static Toolchain *check_staged(const Shelf *shelf, const Wish *wish, GError **error)
{
    g_autoptr(Toolchain) staged = toolchain_load(shelf->folder, wish->key, shelf->staging, ORIGIN_KEPT);
    g_autofree char *why = shortfall(staged, wish);
    if (why)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "what was downloaded does not work as such: %s", why);
    return why ? NULL : g_steal_pointer(&staged);
}

/* The wish, and whatever the installed toolkit has that other recipes may rely on. */
static Wish *widen(const Wish *wish, const Toolchain *present, GError **error)
{
    const Toolkit *toolkit = present && present->origin == ORIGIN_INSTALLED ? present->toolkit : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)wish->parts);
    if (toolkit)
        g_strv_builder_addv(builder, (const char **)toolkit->components);
    g_auto(GStrv) parts = g_strv_builder_end(builder);
    return wish_new(wish->name, toolkit && has_cross_runtime(toolkit) ? platform_other() : wish->platform,
                    parts, error);
}

/* Fills the staging folder, and returns a pin that lacks only the version. */
static json_t *fetch(const ToolchainSettings *settings, const Shelf *shelf, const Wish *wish,
                     const char *source, GError **error)
{
    g_autoptr(GError) absence = NULL;
    if (g_strcmp0(source, SOURCE_NVIDIA) != 0) {
        json_t *files = conda_install(settings, wish, shelf->staging, &absence);
        if (files)
            return json_pack("{ss so}", "source", SOURCE_CONDA, "files", files);
        if (source || wish->kind != KIND_TOOLKIT || heddle_error_code(absence) != HEDDLE_ERROR_NOT_FOUND) {
            g_propagate_error(error, g_steal_pointer(&absence));
            return NULL;
        }
    }
    json_t *files =
        tree_remove(shelf->staging, error) ? nvidia_install(settings, wish, shelf->staging, error) : NULL;
    if (!files && absence)
        g_prefix_error(error, "%s\nAs for NVIDIA's archives, ", absence->message);
    return files ? json_pack("{ss so}", "source", SOURCE_NVIDIA, "files", files) : NULL;
}

/* A damaged copy gives way only now that a sound one is at hand. */
static char *commit(Shelf *shelf, const Wish *wish, const json_t *pin, GError **error)
{
    g_autofree char *slot = shelf_slot(wish->key, wish->parts);
    g_autofree char *place = shelf_place(shelf->folder, slot, pin);
    g_autoptr(Toolchain) stored = toolchain_load(shelf->folder, wish->key, place, ORIGIN_KEPT);
    g_autofree char *why = shortfall(stored, wish);
    if ((why || !stored->pin) && !tree_remove(place, error))
        return NULL;
    return shelf_commit(shelf, slot, pin, error);
}

static Toolchain *choose(Shelf *shelf, const char *key, const char *slot, const char *root, GError **error)
{
    if (!shelf_choose(shelf, slot, root, error))
        return NULL;
    return toolchain_load(shelf->folder, key, root,
                          tree_contains(shelf->folder, root) ? ORIGIN_INSTALLED : ORIGIN_ADDED);
}

static Toolchain *install_anew(const ToolchainSettings *settings, Shelf *shelf, const Wish *wish,
                               const char *source, const char *slot, GError **error)
{
    g_autoptr(json_t) pin = fetch(settings, shelf, wish, source, error);
    g_autoptr(Toolchain) staged = pin ? check_staged(shelf, wish, error) : NULL;
    if (!staged)
        return NULL;
    if (wish->kind == KIND_PACKAGES)
        json_object_set_new(pin, "specs", encode_strv(wish->parts));
    else
        json_object_set_new(pin, "version", json_string(toolchain_version(staged)));

    g_autofree char *fault = pin_fault(wish->key, pin);
    if (fault) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "no lock could hold it: %s", fault);
        return NULL;
    }
    g_autofree char *root = commit(shelf, wish, pin, error);
    return root ? choose(shelf, wish->key, slot, root, error) : NULL;
}

Toolchain *install_wish(const ToolchainSettings *settings, const Wish *wish, const char *source,
                        GError **error)
{
    g_autoptr(Shelf) shelf = shelf_open(settings->folder, error);
    if (!shelf)
        return NULL;
    g_autoptr(Toolchain) present = toolchain_chosen(shelf->folder, wish);
    if (present && present->origin == ORIGIN_INSTALLED) {
        g_autofree char *why = shortfall(present, wish);
        if (!why && present->pin && (!source || pin_is_from(present->pin, source)))
            return g_steal_pointer(&present);
    }

    g_autoptr(Wish) whole = widen(wish, present, error);
    g_autofree char *slot = shelf_slot(wish->key, wish->parts);
    Toolchain *installed = whole ? install_anew(settings, shelf, whole, source, slot, error) : NULL;
    if (!installed)
        g_prefix_error(error, "cannot install %s: ", wish->key);
    return installed;
}

Toolchain *install_fallback(const ToolchainSettings *settings, const Wish *wish, GError **error)
{
    g_autoptr(Shelf) shelf = shelf_open(settings->folder, error);
    if (!shelf)
        return NULL;
    g_autoptr(Toolchain) present = toolchain_fallback(shelf->folder, wish->key);
    if (present && !present->problem && present->pin)
        return g_steal_pointer(&present);

    g_autofree char *slot = shelf_fallback_slot(wish->key);
    Toolchain *installed = install_anew(settings, shelf, wish, SOURCE_CONDA, slot, error);
    if (!installed)
        g_prefix_error(error, "cannot install a fallback for %s: ", wish->key);
    return installed;
}

static gboolean stage_pin(const ToolchainSettings *settings, const Shelf *shelf, const Wish *wish,
                          json_t *pin, GError **error)
{
    json_t *files = json_object_get(pin, "files");
    if (pin_is_from(pin, SOURCE_NVIDIA) ? !nvidia_install_files(settings, wish, files, shelf->staging, error)
                                        : !conda_install_files(settings, wish, files, shelf->staging, error))
        return FALSE;
    /* Components that the pin lacks are the lock's fault, and are reported as that. */
    Wish bare = *wish;
    bare.parts = NULL;
    g_autoptr(Toolchain) staged = check_staged(shelf, &bare, error);
    if (!staged)
        return FALSE;
    return g_strcmp0(toolchain_version(staged), peek_text(pin, "version")) == 0 ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       "its files are not those of the version that it names");
}

Toolchain *install_pin(const ToolchainSettings *settings, const Wish *wish, json_t *pin, GError **error)
{
    g_autoptr(Shelf) shelf = shelf_open(settings->folder, error);
    if (!shelf)
        return NULL;
    g_autofree char *slot = shelf_slot(wish->key, wish->parts);
    g_autofree char *place = shelf_place(shelf->folder, slot, pin);
    g_autoptr(Toolchain) present = toolchain_load(shelf->folder, wish->key, place, ORIGIN_KEPT);
    if (!present->problem && present->pin)
        return g_steal_pointer(&present);

    g_autofree char *root =
        stage_pin(settings, shelf, wish, pin, error) ? commit(shelf, wish, pin, error) : NULL;
    if (!root)
        g_prefix_error(error, "cannot install %s from " LOCK_FILE ": ", wish->key);
    return root ? toolchain_load(shelf->folder, wish->key, root, ORIGIN_KEPT) : NULL;
}

static gboolean add_chosen(GPtrArray *added, Shelf *shelf, const char *key, const char *root, GError **error)
{
    g_autofree char *slot = shelf_slot(key, NULL);
    Toolchain *toolchain = choose(shelf, key, slot, root, error);
    if (toolchain)
        g_ptr_array_add(added, toolchain);
    return toolchain != NULL;
}

static gboolean add_toolkit(GPtrArray *added, Shelf *shelf, const char *root, GError **error)
{
    g_autoptr(Toolkit) toolkit = toolkit_probe(shelf->folder, root, error);
    return toolkit && add_chosen(added, shelf, toolkit->name, root, error);
}

static gboolean add_gathered(GPtrArray *added, Shelf *shelf, const char *usr, GError **error)
{
    if (!debian_gather(usr, shelf->staging, error))
        return FALSE;
    g_autoptr(Toolkit) toolkit = toolkit_probe(shelf->folder, shelf->staging, error);
    g_autoptr(json_t) pin = toolkit ? toolkit_machine_pin(shelf->folder, toolkit, error) : NULL;
    if (!pin)
        return FALSE;
    /* The pin does not cover libraries, of which the system may have more than last time. */
    g_autofree char *place = shelf_place(shelf->folder, toolkit->name, pin);
    g_autofree char *root = tree_remove(place, error) ? shelf_commit(shelf, toolkit->name, pin, error) : NULL;
    return root && add_chosen(added, shelf, toolkit->name, root, error);
}

static gboolean add_compilers(GPtrArray *added, Shelf *shelf, const char *root, GError **error)
{
    g_autoptr(GPtrArray) compilers = compilers_in(shelf->folder, root);
    EACH (const Compiler, compiler, compilers) {
        g_autofree char *key = compiler_key(compiler);
        if (!add_chosen(added, shelf, key, root, error))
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
    g_autoptr(Shelf) shelf = shelf_open(settings->folder, error);
    if (!shelf)
        return NULL;

    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
    g_autofree char *usr = debian_find_usr(root);
    gboolean done = usr                          ? add_gathered(added, shelf, usr, error)
                    : tree_has(root, "bin/nvcc") ? add_toolkit(added, shelf, root, error)
                                                 : add_compilers(added, shelf, root, error);
    if (!done)
        g_prefix_error(error, "cannot add %s: ", path);
    return done ? g_steal_pointer(&added) : NULL;
}

gboolean install_remove(const ToolchainSettings *settings, const char *name, GError **error)
{
    g_autoptr(Wish) wish = wish_new(name, platform_native(), NULL, error);
    g_autoptr(Shelf) shelf = wish ? shelf_open(settings->folder, error) : NULL;
    if (!shelf)
        return FALSE;
    static const char *const ENDINGS[] = {
        [KIND_TOOLKIT] = "", [KIND_COMPILER] = "@*", [KIND_PACKAGES] = "-*"};
    g_autofree char *slots = g_strconcat(name, ENDINGS[wish->kind], NULL);
    int removed = shelf_remove(shelf, slots, error);
    if (removed == 0)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s was neither added nor installed, so it is not Heddle's to remove; see `heddle "
                    "toolchain list`",
                    name);
    return removed > 0;
}
