#include "runners/toolchain/select.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/toolchain/install.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolchain_dir.h"
#include "runners/toolchain/toolkit.h"

#define RELOCK "`heddle toolchain lock%s`" /* takes a recipe_file_option */

static Toolchain *add_to_catalog(GPtrArray *catalog, Toolchain *toolchain)
{
    if (toolchain)
        g_ptr_array_add(catalog, toolchain);
    return toolchain;
}

/* "gcc-12 for aarch64" */
static char *title_of(const ToolchainRequest *request)
{
    return g_strjoin(" for ", request->name,
                     request->platform == platform_native() ? NULL : request->platform->cpu, NULL);
}

static char *lacking_in(const Toolchain *toolchain, const ToolchainRequest *request)
{
    return toolchain && toolchain->toolkit ? toolkit_lacks(toolchain->toolkit, request->parts) : NULL;
}

static void explain_missing(const ToolchainRequest *request, const Toolchain *present, GError **error)
{
    g_autofree char *title = title_of(request);
    g_autofree char *command = toolchain_request_command(request);
    g_autofree char *lacking = lacking_in(present, request);
    if (!present)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s is not installed; run `%s`", title, command);
    else if (lacking)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s in %s lacks %s, which the recipe needs; run `%s`",
                    title, present->root, lacking, command);
    else
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s cannot be used: %s; for another, run `%s`", title,
                    present->problem, command);
}

Toolchain *select_by_name(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, GError **error)
{
    Toolchain *toolchain = catalog_find(catalog, request->key);
    g_autofree char *lacking = lacking_in(toolchain, request);
    if (toolchain && !toolchain->problem && !lacking)
        return toolchain_pin(settings->folder, toolchain, error) ? toolchain : NULL;

    /* A toolchain that the operator added is never replaced automatically. */
    if (settings->install && request->needed && !(toolchain && toolchain->origin == ORIGIN_ADDED))
        return add_to_catalog(catalog, install_request(settings, request, NULL, error));
    explain_missing(request, toolchain, error);
    return NULL;
}

static Toolchain *select_from_machine(const ToolchainSettings *settings, GPtrArray *catalog,
                                      const ToolchainRequest *request, const json_t *pin, GError **error)
{
    g_autoptr(GString) here = g_string_new(NULL);
    EACH (Toolchain, toolchain, catalog) {
        if (g_strcmp0(toolchain->key, request->key) != 0 || toolchain->problem)
            continue;
        const json_t *own = toolchain_pin(settings->folder, toolchain, NULL);
        if (json_equal(own, pin))
            return toolchain;
        gboolean same_version = g_strcmp0(toolchain_version(toolchain), peek_text(pin, "version")) == 0;
        g_string_append_printf(here, "%s%s%s in %s", here->len ? " and " : "",
                               same_version ? "another build of " : "", toolchain_version(toolchain),
                               toolchain->root);
    }
    g_autofree char *title = title_of(request);
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                "%s pins %s at %s, as it was on the machine that wrote the lock, and this one has %s; "
                "add that very one with `heddle toolchain add DIR`, or pin another with " RELOCK,
                recipe_file_lock(settings->recipe_file), title, peek_text(pin, "version"),
                here->len ? here->str : "none", recipe_file_option(settings->recipe_file));
    return NULL;
}

static Toolchain *select_from_store(const ToolchainSettings *settings, GPtrArray *catalog,
                                    const ToolchainRequest *request, json_t *pin, GError **error)
{
    EACH (Toolchain, known, catalog)
        if (g_strcmp0(known->key, request->key) == 0 && !known->problem && json_equal(known->pin, pin))
            return known;

    g_autofree char *slot = toolchain_dir_slot(request->key, request->parts);
    g_autofree char *destination = toolchain_dir_install_path(settings->folder, slot, pin);
    g_autoptr(Toolchain) stored = toolchain_load(settings->folder, request->key, destination, ORIGIN_KEPT);
    if (!stored->problem && stored->pin)
        return add_to_catalog(catalog, g_steal_pointer(&stored));
    if (settings->install && request->needed)
        return add_to_catalog(catalog, install_pin(settings, request, pin, error));

    g_autofree char *title = title_of(request);
    const Toolchain *other = catalog_find(catalog, request->key);
    g_autofree char *instead =
        other && toolchain_version(other)
            ? g_strdup_printf(" (the %s in %s is made of other files)", toolchain_version(other), other->root)
            : g_strdup("");
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                "%s as %s pins it, %s from %s, is not installed%s; run `heddle toolchain install%s` in the "
                "project's folder",
                title, recipe_file_lock(settings->recipe_file), peek_text(pin, "version"),
                peek_text(pin, "source"), instead, recipe_file_option(settings->recipe_file));
    return NULL;
}

Toolchain *select_by_lock(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, const json_t *lock, GError **error)
{
    g_autofree char *title = title_of(request);
    json_t *pin = json_object_get(lock_file_pins(lock), request->key);
    if (!pin) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s does not pin %s on %s machines; run " RELOCK,
                    recipe_file_lock(settings->recipe_file), title, platform_native()->cpu,
                    recipe_file_option(settings->recipe_file));
        return NULL;
    }

    Toolchain *toolchain = pin_is_from(pin, SOURCE_MACHINE)
                               ? select_from_machine(settings, catalog, request, pin, error)
                               : select_from_store(settings, catalog, request, pin, error);
    /* Pins are compared whole, so such a key keeps the very same toolchain from matching. */
    if (!toolchain && pin_unknown_key(pin)) {
        g_clear_error(error);
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s: the pin of %s has the unknown key \"%.100s\"; remove that key, or run " RELOCK,
                    recipe_file_lock(settings->recipe_file), title, pin_unknown_key(pin),
                    recipe_file_option(settings->recipe_file));
    }
    g_autofree char *lacking = lacking_in(toolchain, request);
    if (lacking)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s as %s pins it lacks %s, which the recipe needs; run " RELOCK, title,
                    recipe_file_lock(settings->recipe_file), lacking,
                    recipe_file_option(settings->recipe_file));
    return lacking ? NULL : toolchain;
}

Toolchain *select_for_image(const ToolchainSettings *settings, GPtrArray *catalog,
                            const ToolchainRequest *request, GError **error)
{
    g_autoptr(Toolchain) fallback = toolchain_fallback(settings->folder, request->key);
    if (fallback && fallback->compiler && fallback->pin)
        return add_to_catalog(catalog, g_steal_pointer(&fallback));
    if (settings->install && request->needed)
        return add_to_catalog(catalog, install_fallback(settings, request, error));
    g_autofree char *command = toolchain_request_command(request);
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                "%s is not in the image %s; install it in `image.setup`, or run `%s --fallback`",
                request->name, settings->image->reference, command);
    return NULL;
}
