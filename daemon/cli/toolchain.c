/* heddle toolchain list | add | install | remove | lock */
#include "daemon/cli/commands.h"
#include "daemon/cli/run_args.h"
#include "daemon/cli/toolchain_images.h"
#include "daemon/cli/toolchain_list.h"
#include "daemon/cli/toolchain_project.h"
#include "daemon/config/config.h"
#include "matrix/model/each.h"
#include "runners/toolchain/install.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/package_store.h"

#include <stdio.h>
#include <string.h>

#define RECIPE_OPTION(path)                                                                      \
    {                                                                                            \
        "recipe", 0, 0, G_OPTION_ARG_FILENAME, path, "Use this recipe, not " RECIPE_FILE, "FILE" \
    }

static void print_ready(const Toolchain *toolchain)
{
    g_autofree char *root = cli_printable(toolchain->root);
    printf("%s is %s in %s\n", toolchain->key, toolchain_version(toolchain), root);
}

/* Parses the arguments, and returns the configuration that `settings` then borrows from. */
static Config *begin(const Usage *usage, int *argc, char ***argv, ToolchainSettings *settings, GError **error)
{
    Config *config = cli_parse(usage, argc, argv, error) ? config_load(NULL, error) : NULL;
    if (config) {
        *settings = config_toolchains(config);
        settings->install = TRUE;
        settings->images.for_every_project = TRUE;
    }
    return config;
}

static gboolean list(int argc, char **argv, GError **error)
{
    gboolean as_json = FALSE;
    const Usage usage = {"", "Lists the toolkits, host compilers, sets of packages and images.", 0, 0,
                         (const GOptionEntry[]){JSON_OPTION(&as_json), {0}}};
    ToolchainSettings settings;
    g_autoptr(Config) config = begin(&usage, &argc, &argv, &settings, error);
    if (!config)
        return FALSE;
    g_autoptr(GPtrArray) catalog = catalog_load(settings.folder);
    g_autoptr(json_t) json = as_json ? catalog_to_json(catalog) : NULL;
    g_autoptr(GPtrArray) sets = package_store_list(settings.folder);
    if (json) {
        json_object_set_new(json, "packages", package_sets_to_json(sets));
        json_object_set_new(json, "images", images_to_json(settings.images.folder));
        cli_print_json(json);
    } else {
        catalog_print(catalog);
        package_sets_print(sets);
        images_print(settings.images.folder);
    }
    return TRUE;
}

static gboolean add(int argc, char **argv, GError **error)
{
    const Usage usage = {
        "DIR", "Uses the toolkit in DIR, or else the compilers in DIR/bin, in place of any of the same name.",
        1, 1, NULL};
    ToolchainSettings settings;
    g_autoptr(Config) config = begin(&usage, &argc, &argv, &settings, error);
    g_autoptr(GPtrArray) added = config ? install_folder(&settings, argv[1], error) : NULL;
    if (added)
        EACH (const Toolchain, toolchain, added)
            print_ready(toolchain);
    return added != NULL;
}

/* Reads a value as a recipe would, so that `arm64` and `g++-13` mean here what they mean there. */
static char *canonical(const char *axis, const char *value)
{
    g_autoptr(Selector) selector = selector_new();
    g_autofree char *selection = g_strconcat(axis, "=", value, NULL);
    const Axis *found =
        recipe_parse_selection(selector, selection, NULL) ? selector_find(selector, axis) : NULL;
    return found && found->values->len == 1 ? g_strdup(found->values->pdata[0]) : NULL;
}

static char *canonical_name(const char *typed)
{
    g_autofree char *release = canonical(AXIS_CUDA, typed);
    char *name = release ? g_strconcat("cuda-", release, NULL) : canonical(AXIS_COMPILER, typed);
    return name ? name : g_strdup(typed);
}

static GPtrArray *read_requests(char **names, char **with, const char *cpu, const char *source,
                                GError **error)
{
    g_autofree char *known_cpu = cpu ? canonical(AXIS_CPU, cpu) : NULL;
    const Platform *platform = cpu ? platform_find(known_cpu) : platform_native();
    g_autofree char *joined = with ? g_strjoinv(",", with) : g_strdup("");
    g_auto(GStrv) components = g_strsplit(joined, ",", -1);
    for (char **component = components; *component; component++)
        g_strstrip(*component);

    const char *fault = NULL;
    if (!platform)
        fault = "--cpu takes x86_64 or aarch64";
    if (source && !g_str_equal(source, SOURCE_CONDA) && !g_str_equal(source, SOURCE_NVIDIA))
        fault = "--from takes " SOURCE_CONDA " or " SOURCE_NVIDIA;

    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_request_free);
    gboolean has_toolkit = FALSE;
    for (; *names && !fault; names++) {
        if (names_image(*names))
            continue;
        g_autofree char *name = canonical_name(*names);
        ToolchainRequest *request = toolchain_request_new(name, platform, components, error);
        if (!request)
            return NULL;
        g_ptr_array_add(requests, request);
        has_toolkit |= request->kind == TOOLCHAIN_TOOLKIT;
        if (request->kind == TOOLCHAIN_PACKAGES)
            fault = "packages come with their recipe: run `heddle toolchain install` with no name";
        if (request->kind == TOOLCHAIN_COMPILER && g_strcmp0(source, SOURCE_NVIDIA) == 0)
            fault = "NVIDIA's archives hold no host compilers; install those without --from";
    }
    if (!fault && with && !has_toolkit)
        fault = "--with adds components to a toolkit; name one, such as cuda-12.9";
    if (fault)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "%s", fault);
    return fault ? NULL : g_steal_pointer(&requests);
}

static gboolean install_named(const ToolchainSettings *settings, const GPtrArray *requests,
                              const char *source, gboolean as_fallback, GError **error)
{
    gboolean has_compiler = FALSE;
    EACH (const ToolchainRequest, request, requests)
        has_compiler |= request->kind == TOOLCHAIN_COMPILER;
    if (as_fallback && !has_compiler)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "--fallback is for compilers; name one, such as gcc-14");
    EACH (const ToolchainRequest, request, requests) {
        g_autoptr(Toolchain) installed = as_fallback && request->kind == TOOLCHAIN_COMPILER
                                             ? install_fallback(settings, request, error)
                                             : install_request(settings, request, source, error);
        if (!installed)
            return FALSE;
        print_ready(installed);
        if (!has_compiler)
            toolchains_install_default_fallback(settings, installed->toolkit);
    }
    return TRUE;
}

static gboolean install(int argc, char **argv, GError **error)
{
    g_auto(GStrv) with = NULL;
    g_autofree char *cpu = NULL;
    g_autofree char *source = NULL;
    gboolean as_fallback = FALSE;
    g_autofree char *recipe = NULL, *recipe_file = NULL;
    const GOptionEntry options[] = {
        {"with", 0, 0, G_OPTION_ARG_STRING_ARRAY, &with, "Add components to the toolkits", "cublas,..."},
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &cpu, "Get compilers for this CPU, and toolkits with its runtime",
         "CPU"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &source, "Use only this source: conda-forge or nvidia", "SOURCE"},
        {"fallback", 0, 0, G_OPTION_ARG_NONE, &as_fallback,
         "Use the compilers only with toolkits that cannot use the machine's own", NULL},
        RECIPE_OPTION(&recipe),
        RECIPE_FILE_OPTION(&recipe_file),
        {0},
    };
    const Usage usage = {"[NAME...]",
                         "Installs toolchains by name (cuda-12.9, gcc-13, clang-18) and images by reference\n"
                         "(ubuntu:22.04), or with no name all that the recipe and " LOCK_FILE " need.",
                         0, -1, options};
    ToolchainSettings settings;
    g_autoptr(Config) config = begin(&usage, &argc, &argv, &settings, error);
    if (!config)
        return FALSE;
    if (argc == 1 ? with || cpu || source || as_fallback : recipe || recipe_file)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "--with, --cpu, --from and --fallback go with names, and --recipe with none");
    settings.recipe_file = recipe_file;
    if (argc == 1)
        return project_install_toolchains(&settings, recipe, error);

    g_autoptr(GPtrArray) requests = read_requests(argv + 1, with, cpu, source, error);
    if (!requests || !install_named(&settings, requests, source, as_fallback, error))
        return FALSE;
    for (int i = 1; i < argc; i++)
        if (names_image(argv[i]) && !images_install(&settings.images, argv[i], error))
            return FALSE;
    return TRUE;
}

static gboolean remove_action(int argc, char **argv, GError **error)
{
    const Usage usage = {"NAME...",
                         "Deletes what was installed under each name, and forgets a folder that was "
                         "added.\n\"packages\" stands for the packages of all recipes, and \"" ALL_IMAGES
                         "\" for all images.",
                         1, -1, NULL};
    ToolchainSettings settings;
    g_autoptr(Config) config = begin(&usage, &argc, &argv, &settings, error);
    if (!config)
        return FALSE;
    for (int i = 1; i < argc; i++) {
        gboolean is_image = names_image(argv[i]) || g_str_equal(argv[i], ALL_IMAGES);
        g_autofree char *name = is_image ? g_strdup(argv[i]) : canonical_name(argv[i]);
        if (is_image ? !images_remove(settings.images.folder, name, error)
                     : !install_remove(&settings, name, error))
            return FALSE;
        printf("Removed %s\n", name);
    }
    return TRUE;
}

static gboolean lock(int argc, char **argv, GError **error)
{
    gboolean update = FALSE;
    g_autofree char *recipe = NULL, *recipe_file = NULL;
    const GOptionEntry options[] = {
        {"update", 0, 0, G_OPTION_ARG_NONE, &update,
         "Drop the old pins, and pin what each name stands for now", NULL},
        RECIPE_OPTION(&recipe),
        RECIPE_FILE_OPTION(&recipe_file),
        {0},
    };
    const Usage usage = {
        "", "Writes " LOCK_FILE " with the exact toolchains of the recipe, installing any that are missing.",
        0, 0, options};
    ToolchainSettings settings;
    g_autoptr(Config) config = begin(&usage, &argc, &argv, &settings, error);
    settings.recipe_file = recipe_file;
    return config && project_lock_toolchains(&settings, recipe, update, error);
}

ExitStatus command_toolchain(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List the toolkits, host compilers and images"},
        {"add", add, "Use a toolkit or compilers from a folder"},
        {"install", install, "Download toolchains by name, or all that a recipe needs"},
        {"remove", remove_action, "Delete or forget toolchains"},
        {"lock", lock, "Pin a recipe's toolchains in " LOCK_FILE},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
