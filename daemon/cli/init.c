/* heddle init: writes a first recipe. */
#include "daemon/cli/commands.h"

#include "daemon/init/generate_recipe.h"
#include "matrix/model/each.h"
#include "matrix/plan/plan.h"
#include "runners/gpu/card_query.h"

#include <stdio.h>
#include <string.h>

static Plan *plan_recipe(const Config *config, const char *text, GError **error)
{
    ToolchainSettings settings = config_toolchains(config);
    settings.install = FALSE;
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), error);
    g_autoptr(Inventory) inventory = recipe ? toolchains_resolve(&settings, recipe, NULL, NULL, error) : NULL;
    return inventory ? plan_make(recipe, inventory, NULL, NULL, error) : NULL;
}

static gboolean is_ready(const Config *config, const char *text)
{
    g_autoptr(Plan) plan = plan_recipe(config, text, NULL);
    if (!plan)
        return FALSE;
    EACH (const Cell, cell, plan->cells)
        if (cell->outcome.state == CELL_ERROR)
            return FALSE;
    return TRUE;
}

/* A toolkit may be unable to parse the machine's glibc headers. Choosing an installed compiler that has its
 * own glibc then makes the recipe work at once. */
static char *generate_with_working_compiler(const DetectedProject *detected, const Inventory *inventory,
                                            const Config *config)
{
    g_autofree char *usual = generate_recipe(detected, inventory, config);
    if (is_ready(config, usual))
        return g_steal_pointer(&usual);
    EACH (const Compiler, compiler, inventory->compilers) {
        if (!compiler->root || !g_str_equal(compiler->cpu, inventory->cpu))
            continue;
        Inventory preferring = *inventory;
        preferring.default_compiler = compiler->name;
        g_autofree char *text = generate_recipe(detected, &preferring, config);
        if (is_ready(config, text))
            return g_steal_pointer(&text);
    }
    return g_steal_pointer(&usual);
}

/* Says what has to be installed before the recipe's cells can be built, each thing once. */
static gboolean print_obstacles(const Config *config, const char *text, GError **error)
{
    g_autoptr(Plan) plan = plan_recipe(config, text, error);
    if (!plan)
        return FALSE;

    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Cell, cell, plan->cells)
        if (cell->outcome.reason && g_hash_table_add(said, cell->outcome.reason))
            puts(cell->outcome.reason);
    return TRUE;
}

static gboolean write_recipe(const char *folder, const char *path, GError **error)
{
    g_autoptr(DetectedProject) detected = detect_project(folder, error);
    g_autoptr(Config) config = detected ? config_load(NULL, error) : NULL;
    if (!config)
        return FALSE;
    ToolchainSettings settings = config_toolchains(config);
    g_autoptr(Inventory) inventory = toolchains_resolve(&settings, NULL, NULL, NULL, error);
    if (!inventory)
        return FALSE;
    inventory->default_sm = card_query_first_sm();

    g_autofree char *text = generate_with_working_compiler(detected, inventory, config);
    if (!g_file_set_contents(path, text, -1, error))
        return FALSE;
    g_autofree char *shown = cli_printable(path);
    printf("Wrote %s for a %s project:\n\n%s\n", shown, BUILD_SYSTEM_NAMES[detected->system], text);
    return print_obstacles(config, text, error);
}

ExitStatus command_init(int argc, char **argv, GError **error)
{
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace the recipe that is there", NULL},
        {0},
    };
    const Usage usage = {"[PATH]",
                         "Writes a first " RECIPE_FILE
                         " for a CMake, Make, Meson, Cargo or PyTorch-extension project.",
                         0, 1, options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;

    const char *folder = argc > 1 ? argv[1] : ".";
    g_autofree char *path = g_build_filename(folder, RECIPE_FILE, NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s is not a folder; name the project's top folder",
                    folder);
    else if (!force && g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        heddle_fail(error, HEDDLE_ERROR_CONFLICT, "%s exists; pass --force to replace it", path);
    else if (write_recipe(folder, path, error))
        return EXIT_PASSED;
    return EXIT_USAGE;
}
