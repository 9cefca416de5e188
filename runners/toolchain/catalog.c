#include "runners/toolchain/catalog.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolchain_dir.h"
#include "runners/toolchain/toolkit.h"

#include <stdlib.h>
#include <string.h>

#define SLOTS "{cuda,gcc,clang}-*"

void toolchain_free(Toolchain *toolchain)
{
    if (!toolchain)
        return;
    g_free(toolchain->key);
    g_free(toolchain->root);
    json_decref(toolchain->pin);
    toolkit_free(toolchain->toolkit);
    compiler_free(toolchain->compiler);
    g_free(toolchain->problem);
    g_free(toolchain);
}

static Toolchain *toolchain_new(const char *key, const char *root, ToolchainOrigin origin)
{
    Toolchain *toolchain = g_new(Toolchain, 1);
    *toolchain = (Toolchain){.key = g_strdup(key), .origin = origin, .root = g_strdup(root)};
    return toolchain;
}

static void load_toolkit(const char *folder, Toolchain *toolchain)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Toolkit) toolkit = toolkit_probe(folder, toolchain->root, &error);
    if (!toolkit)
        toolchain->problem = g_strdup(error->message);
    else if (g_strcmp0(toolkit->name, toolchain->key) != 0)
        toolchain->problem = g_strdup_printf("%s holds CUDA %s", toolchain->root, toolkit->version);
    else
        toolchain->toolkit = g_steal_pointer(&toolkit);
}

static void load_compiler(const char *folder, Toolchain *toolchain)
{
    g_autoptr(GPtrArray) compilers = compilers_in(folder, toolchain->root);
    for (guint i = 0; i < compilers->len && !toolchain->compiler; i++) {
        g_autofree char *key = compiler_key(compilers->pdata[i]);
        if (g_str_equal(key, toolchain->key))
            toolchain->compiler = g_ptr_array_steal_index(compilers, i);
    }
    if (!toolchain->compiler)
        toolchain->problem = g_strdup_printf("%s/bin holds no such C++ compiler", toolchain->root);
}

Toolchain *toolchain_load(const char *folder, const char *key, const char *root, ToolchainOrigin origin)
{
    g_autofree char *real = realpath(root, NULL);
    Toolchain *toolchain = toolchain_new(key, real ? real : root, origin);
    g_autoptr(json_t) record = origin == ORIGIN_FOUND ? NULL : toolchain_dir_record(root);
    toolchain->pin = json_incref(json_object_get(record, "pin"));

    if (origin == ORIGIN_INSTALLED && pin_is_from(toolchain->pin, SOURCE_MACHINE))
        toolchain->origin = ORIGIN_ADDED; /* gathered from the system */

    if (!real)
        toolchain->problem = g_strdup_printf("%s is gone", root);
    else if (toolchain_kind_of_key(key) == TOOLCHAIN_TOOLKIT)
        load_toolkit(folder, toolchain);
    else if (toolchain_kind_of_key(key) == TOOLCHAIN_COMPILER)
        load_compiler(folder, toolchain);
    return toolchain;
}

static Toolchain *load_slot(const char *folder, const char *slot, const char *key)
{
    g_autofree char *link = g_build_filename(folder, slot, NULL);
    g_autofree char *text = g_file_read_link(link, NULL);
    if (!text)
        return NULL;
    gboolean added = !g_str_has_prefix(text, "store/");
    g_autofree char *root = g_canonicalize_filename(text, folder);
    return toolchain_load(folder, key, root, added ? ORIGIN_ADDED : ORIGIN_INSTALLED);
}

Toolchain *toolchain_chosen(const char *folder, const ToolchainRequest *request)
{
    g_autofree char *slot = toolchain_dir_slot(request->key, request->parts);
    return load_slot(folder, slot, request->key);
}

Toolchain *toolchain_fallback(const char *folder, const char *key)
{
    g_autofree char *slot = toolchain_dir_fallback_slot(key);
    Toolchain *toolchain = load_slot(folder, slot, key);
    if (toolchain)
        toolchain->origin = ORIGIN_FALLBACK;
    return toolchain;
}

json_t *toolchain_pin(const char *folder, Toolchain *toolchain, GError **error)
{
    if (!toolchain->pin && toolchain->toolkit)
        toolchain->pin = toolkit_machine_pin(folder, toolchain->toolkit, error);
    else if (!toolchain->pin && toolchain->compiler)
        toolchain->pin = compiler_machine_pin(folder, toolchain->compiler, error);
    else if (!toolchain->pin)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s is damaged; run `heddle toolchain remove %s`",
                    toolchain->root, toolchain->key);
    return toolchain->pin;
}

const char *toolchain_version(const Toolchain *toolchain)
{
    if (toolchain->toolkit)
        return toolchain->toolkit->version;
    return toolchain->compiler ? toolchain->compiler->version : NULL;
}

static gboolean has_root(const GPtrArray *catalog, const char *key, const char *root)
{
    EACH (const Toolchain, known, catalog)
        if (g_strcmp0(known->key, key) == 0 && g_str_equal(known->root, root))
            return TRUE;
    return FALSE;
}

static void add_slots(GPtrArray *catalog, const char *folder)
{
    g_auto(GStrv) links = fs_glob(folder, SLOTS);
    for (char **link = links; *link; link++) {
        const char *slot = strrchr(*link, '/') + 1;
        g_autofree char *key = toolchain_dir_key(slot);
        Toolchain *toolchain = load_slot(folder, slot, key);
        if (toolchain)
            g_ptr_array_add(catalog, toolchain);
    }
}

static void add_found_toolkits(GPtrArray *catalog, const char *folder)
{
    g_auto(GStrv) roots = toolkit_find_roots();
    for (char **root = roots; *root; root++) {
        g_autofree char *version = toolkit_version(folder, *root, NULL);
        g_autofree char *key = version ? toolkit_name(version) : NULL;
        if (has_root(catalog, key, *root))
            continue;
        Toolchain *toolchain = toolchain_new(key, *root, ORIGIN_FOUND);
        load_toolkit(folder, toolchain);
        g_ptr_array_add(catalog, toolchain);
    }
}

static void add_found_compilers(GPtrArray *catalog, const char *folder)
{
    g_auto(GStrv) prefixes = fs_glob("/", COMPILER_PREFIXES);
    for (char **prefix = prefixes; *prefix; prefix++) {
        g_autoptr(GPtrArray) compilers = compilers_in(folder, *prefix);
        while (compilers->len > 0) {
            g_autofree char *key = compiler_key(compilers->pdata[0]);
            Toolchain *toolchain = toolchain_new(key, *prefix, ORIGIN_FOUND);
            toolchain->compiler = g_ptr_array_steal_index(compilers, 0);
            g_ptr_array_add(catalog, toolchain);
        }
    }
}

static void add_fallbacks(GPtrArray *catalog, const char *folder)
{
    g_auto(GStrv) links = fs_glob(folder, FALLBACK_PREFIX SLOTS);
    for (char **link = links; *link; link++) {
        g_autofree char *key = toolchain_dir_key(strrchr(*link, '/') + 1 + strlen(FALLBACK_PREFIX));
        g_autoptr(Toolchain) fallback = toolchain_fallback(folder, key);
        if (fallback && !has_root(catalog, key, fallback->root))
            g_ptr_array_add(catalog, g_steal_pointer(&fallback));
    }
}

static void add_kept(GPtrArray *catalog, const char *folder)
{
    g_auto(GStrv) installed = fs_glob(folder, "store/" SLOTS);
    for (char **destination = installed; *destination; destination++) {
        g_autofree char *root = realpath(*destination, NULL);
        g_autoptr(json_t) record = root ? toolchain_dir_record(root) : NULL;
        g_autofree char *key =
            peek_text(record, "slot") ? toolchain_dir_key(peek_text(record, "slot")) : NULL;
        if (key && !has_root(catalog, key, root))
            g_ptr_array_add(catalog, toolchain_load(folder, key, root, ORIGIN_KEPT));
    }
}

GPtrArray *catalog_load(const char *folder)
{
    GPtrArray *catalog = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
    add_slots(catalog, folder);
    add_found_toolkits(catalog, folder);
    add_found_compilers(catalog, folder);
    add_fallbacks(catalog, folder);
    add_kept(catalog, folder);
    return catalog;
}

static Toolchain *add_of_image(GPtrArray *catalog, const char *key, const char *root, const char *version)
{
    Toolchain *toolchain = toolchain_new(key, root, ORIGIN_IMAGE);
    toolchain->pin = json_pack("{ss so}", "source", "image", "version", encode_text(version));
    g_ptr_array_add(catalog, toolchain);
    return toolchain;
}

GPtrArray *catalog_load_for_image(const char *folder, Inventory *found)
{
    GPtrArray *catalog = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
    while (found->toolkits->len > 0) {
        Toolkit *toolkit = g_ptr_array_steal_index(found->toolkits, 0);
        add_of_image(catalog, toolkit->name, toolkit->root, toolkit->version)->toolkit = toolkit;
    }
    while (found->compilers->len > 0) {
        Compiler *compiler = g_ptr_array_steal_index(found->compilers, 0);
        g_autofree char *key = compiler_key(compiler);
        add_of_image(catalog, key, "the image", compiler->version)->compiler = compiler;
    }
    add_slots(catalog, folder);
    add_found_toolkits(catalog, folder);
    add_fallbacks(catalog, folder);
    add_kept(catalog, folder);
    for (guint i = catalog->len; i-- > 0;) {
        const Compiler *compiler = ((const Toolchain *)catalog->pdata[i])->compiler;
        if (compiler && !compiler->root && !compiler->of_image)
            g_ptr_array_remove_index(catalog, i);
    }
    return catalog;
}

/* An added or installed toolchain is returned even if it is broken. Otherwise builds would silently change
 * their toolchain. */
Toolchain *catalog_find(const GPtrArray *catalog, const char *key)
{
    Toolchain *broken = NULL;
    EACH (Toolchain, toolchain, catalog) {
        if (toolchain->origin == ORIGIN_KEPT || toolchain->origin == ORIGIN_FALLBACK || !key ||
            g_strcmp0(toolchain->key, key) != 0)
            continue;
        if (!toolchain->problem || toolchain->origin != ORIGIN_FOUND)
            return toolchain;
        broken = broken ? broken : toolchain;
    }
    return broken;
}

const char *catalog_default_cuda(const GPtrArray *catalog)
{
    g_auto(GStrv) roots = toolkit_find_roots();
    for (char **root = roots; *root; root++)
        EACH (const Toolchain, toolchain, catalog)
            if (toolchain->toolkit && toolchain->origin != ORIGIN_KEPT && g_str_equal(toolchain->root, *root))
                return toolchain->toolkit->release;

    const char *newest = NULL;
    EACH (const Toolchain, toolchain, catalog)
        if (toolchain->toolkit && toolchain->origin != ORIGIN_KEPT &&
            (!newest || axis_value_compare(toolchain->toolkit->release, newest) > 0))
            newest = toolchain->toolkit->release;
    return newest;
}
