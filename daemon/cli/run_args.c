#include "daemon/cli/run_args.h"

#include "daemon/cli/commands.h"
#include "daemon/cli/input_file.h"

char *run_args_resolve_url(const char *typed)
{
    gboolean remote = strcspn(typed, ":") < strcspn(typed, "/") && !g_file_test(typed, G_FILE_TEST_EXISTS);
    return remote ? g_strdup(typed) : g_canonicalize_filename(typed, NULL);
}

char *run_args_read_recipe(const char *path, GError **error)
{
    gsize length;
    g_autofree char *text = input_file_read(path, RECIPE_MAX_BYTES, &length, error);
    g_autoptr(Recipe) recipe = text ? recipe_parse(path, text, length, error) : NULL;
    if (recipe && !g_utf8_validate_len(text, length, NULL))
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s is not UTF-8; save it in that encoding", path);
    else if (recipe)
        return g_steal_pointer(&text);
    return NULL;
}

gboolean run_args_apply_slots(Config *config, int slots, GError **error)
{
    if (slots == SLOTS_UNSET)
        return TRUE;
    config->slots = slots;
    return slots >= 1 || heddle_fail(error, HEDDLE_ERROR_USAGE, "--slots must be 1 or more");
}

static gboolean take_selections(BuildRequest *build_request, GStrv selections, GError **error)
{
    build_request->only = selections ? selector_new() : NULL;
    for (; selections && *selections; selections++)
        if (!recipe_parse_selection(build_request->only, *selections, error))
            return FALSE;
    return TRUE;
}

static gboolean is_bare_repository(const char *path)
{
    g_autofree char *head = g_build_filename(path, "HEAD", NULL);
    g_autofree char *objects = g_build_filename(path, "objects", NULL);
    return g_file_test(head, G_FILE_TEST_IS_REGULAR) && g_file_test(objects, G_FILE_TEST_IS_DIR);
}

gboolean run_args_parse(RunArgs *args, const char *summary, int argc, char **argv, GError **error)
{
    BuildRequest *build_request = g_new0(BuildRequest, 1);
    *args = (RunArgs){.build_request = build_request, .takes_reports = args->takes_reports};
    g_autofree char *recipe = NULL, *recipe_file = NULL;
    g_auto(GStrv) selections = NULL;
    int slots = SLOTS_UNSET;
    gboolean no_cache = FALSE;
    const GOptionEntry options[] = {
        {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &recipe, "Use this recipe in place of " RECIPE_FILE, "FILE"},
        RECIPE_FILE_OPTION(&recipe_file),
        {"rev", 0, 0, G_OPTION_ARG_STRING, &build_request->ref,
         "A branch, tag or commit, in place of the working tree", "REV"},
        {"tier", 0, 0, G_OPTION_ARG_STRING, &build_request->tier, "Only the cells of this tier", "NAME"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &selections,
         "Only the cells with this value; can be repeated", "AXIS=VALUE"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &slots, "How many cells to build at once", "N"},
        {"no-cache", 0, 0, G_OPTION_ARG_NONE, &no_cache, "Reuse no cell and no compile of an earlier build",
         NULL},
        {"no-gpu", 0, 0, G_OPTION_ARG_NONE, &args->no_gpu, "Use no card, and do not require one", NULL},
        {"twice", 0, 0, G_OPTION_ARG_NONE, &args->twice,
         "Build each cell twice, and name the artifacts that differ", NULL},
        JSON_OPTION(&args->json),
        /* For `plan`, the list ends here. */
        {args->takes_reports ? "markdown" : NULL, 0, 0, G_OPTION_ARG_FILENAME, &args->reports.markdown,
         "Also write the text of a pull request's comment", "FILE"},
        {"base", 0, 0, G_OPTION_ARG_STRING, &args->base,
         "Run the benchmarks against this branch, tag or commit", "REV"},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &args->reports.junit, "Also write a JUnit report", "FILE"},
        {0},
    };
    if (!cli_parse(&(Usage){"[PATH|URL]", summary, 0, 1, options}, &argc, &argv, error) ||
        !run_reports_check(&args->reports, error) ||
        (recipe_file &&
         !(build_request->recipe_file = recipe_file_parse(recipe_file, "--recipe-file", error))) ||
        !take_selections(build_request, selections, error) || !(args->config = config_load(NULL, error)) ||
        !run_args_apply_slots(args->config, slots, error))
        return FALSE;

    if (args->base && args->no_gpu)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "--base runs benchmarks, which need a card; leave out --no-gpu");
    args->config->cache &= !no_cache;
    args->config->cache_cells &= !args->twice;
    args->url = run_args_resolve_url(argc > 1 ? argv[1] : ".");
    if (!g_utf8_validate(args->url, -1, NULL))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "the path %s is not UTF-8; rename the folder",
                           args->url);
    build_request->working_tree =
        !build_request->ref && g_path_is_absolute(args->url) && !is_bare_repository(args->url);
    build_request->recipe_name = recipe ? g_filename_display_name(recipe) : NULL;
    return !recipe || (build_request->recipe = run_args_read_recipe(recipe, error));
}

void run_args_clear(RunArgs *args)
{
    g_clear_pointer(&args->config, config_free);
    g_free(args->url);
    g_free(args->base);
    g_free(args->reports.markdown);
    g_free(args->reports.junit);
    build_request_free(args->build_request);
}
