#include "daemon/cli/toolchain_project.h"

#include "daemon/cli/commands.h"
#include "daemon/cli/input_file.h"
#include "daemon/cli/table.h"
#include "matrix/model/error.h"
#include "runners/toolchain/lock_file.h"

#include <stdio.h>

#define SHOWN_DIGEST_BYTES 19

static Recipe *load_recipe(const ToolchainSettings *settings, const char *given, GError **error)
{
    g_autofree char *own = recipe_file_parse(recipe_file_name(settings->recipe_file), "--recipe-file", error);
    if (!own)
        return NULL;
    const char *path = given ? given : own;
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "there is no %s; run this in a project's folder, or give --recipe FILE", path);
        return NULL;
    }
    gsize length = 0;
    g_autofree char *text = input_file_read(path, RECIPE_MAX_BYTES, &length, error);
    return text ? recipe_parse(path, text, length, error) : NULL;
}

/* Leaves `text` NULL if there is no lock. */
static gboolean read_lock(const ToolchainSettings *settings, char **text, GError **error)
{
    const char *path = recipe_file_lock(settings->recipe_file);
    gsize length = 0;
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           (*text = input_file_read(path, LOCK_MAX_BYTES, &length, error)) != NULL;
}

static void add_pin(Table *table, const char *key, const json_t *pin, const char *note)
{
    const char *version = pin_unsupported(pin) ? "no build" : peek_text(pin, "version");
    g_autofree char *digest = g_strndup(peek_text(pin, "digest"), SHOWN_DIGEST_BYTES);
    table_start_row(table);
    table_add(table, key, NULL);
    table_add(table, digest ? digest : version ? version : "-", NULL);
    table_add(table, peek_text(pin, "source"), NULL);
    table_add(table, note, NULL);
}

gboolean project_install_toolchains(const ToolchainSettings *settings, const char *recipe_path,
                                    GError **error)
{
    g_autoptr(Recipe) recipe = load_recipe(settings, recipe_path, error);
    g_autofree char *lock = NULL;
    g_autoptr(json_t) pins = recipe && read_lock(settings, &lock, error)
                                 ? toolchains_provide(settings, recipe, lock, error)
                                 : NULL;
    g_autoptr(Table) table = table_new();
    const char *key;
    json_t *pin;
    json_object_foreach (pins, key, pin)
        add_pin(table, key, pin,
                pin_unsupported(pin) ? "its cells are unsupported"
                : lock               ? "ready, as locked"
                                     : "ready");
    table_print(table);
    return pins != NULL;
}

static void print_changes(const char *path, json_t *before, json_t *after)
{
    g_autoptr(Table) table = table_new();
    const char *key;
    json_t *pin;
    gboolean from_machine = FALSE;
    json_object_foreach (after, key, pin) {
        const json_t *old = json_object_get(before, key);
        add_pin(table, key, pin, !old ? "new" : json_equal(old, pin) ? "kept" : "changed");
        from_machine |= pin_is_from(pin, SOURCE_MACHINE);
    }
    json_object_foreach (before, key, pin)
        if (!json_object_get(after, key))
            add_pin(table, key, pin, "dropped");
    table_print(table);
    printf("Wrote %s; commit it.\n", path);
    if (from_machine)
        puts("Another machine can meet a \"" SOURCE_MACHINE
             "\" pin only with the very same files. For one that it can\n"
             "download, run `heddle toolchain install NAME`, then `heddle toolchain lock --update`.");
}

gboolean project_lock_toolchains(const ToolchainSettings *settings, const char *recipe_path, gboolean update,
                                 GError **error)
{
    g_autoptr(Recipe) recipe = load_recipe(settings, recipe_path, error);
    g_autofree char *old_text = NULL;
    if (!recipe || !read_lock(settings, &old_text, error))
        return FALSE;
    g_autoptr(json_t) lock =
        old_text ? lock_file_parse(old_text, settings->recipe_file, error) : lock_file_new();
    g_autoptr(json_t) pins = lock ? toolchains_pin(settings, recipe, update ? NULL : old_text, error) : NULL;
    if (!pins)
        return FALSE;

    g_autoptr(json_t) before = json_incref(lock_file_pins(lock));
    lock_file_set_pins(lock, json_incref(pins));
    g_autofree char *text = lock_file_to_text(lock);
    const char *path = recipe_file_lock(settings->recipe_file);
    if (!g_file_set_contents(path, text, -1, error))
        return FALSE;
    print_changes(path, before, pins);
    return TRUE;
}
