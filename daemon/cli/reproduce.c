/* heddle reproduce */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/local_prepare.h"
#include "daemon/cli/local_run.h"
#include "daemon/cli/print_build.h"
#include "daemon/cli/run_args.h"
#include "daemon/scheduler/build_settings.h"
#include "matrix/model/manifest_diff.h"
#include "runners/job/execute/execute.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/sandbox_check.h"

#include <stdio.h>

static json_t *read_manifest(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    json_error_t problem = {.text = "it cannot be read"};
    json_t *manifest = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        manifest = json_loads(text + (g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0), 0, &problem);
    if (!manifest)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "%s is neither a cell's id nor a manifest: %s", path,
                    problem.text);
    return manifest;
}

static Manifest *load_manifest(const char *argument, GError **error)
{
    g_autoptr(json_t) json = g_ascii_string_to_signed(argument, 10, 1, G_MAXINT64, NULL, NULL)
                                 ? api_client_call("GET", NULL, error, "cells/%s/manifest", argument)
                                 : read_manifest(argument, error);
    return json ? manifest_parse(json, error) : NULL;
}

/* Edits that were never committed can only be found where they were made. */
static gboolean needs_working_tree(const Source *source)
{
    return source->edits || !source->commit;
}

static char *locate_code(const Source *source)
{
    char *url = g_strdup(source->url);
    if (!needs_working_tree(source) && source->subdirectory && g_path_is_absolute(url) &&
        g_str_has_suffix(url, source->subdirectory))
        url[strlen(url) - strlen(source->subdirectory)] = '\0';
    return url;
}

static BuildRequest *make_build_request(const Manifest *manifest)
{
    const Source *source = manifest->inputs.source;
    BuildRequest *build_request = g_new(BuildRequest, 1);
    *build_request = (BuildRequest){
        .ref = needs_working_tree(source) ? NULL : g_strdup(source->commit),
        .working_tree = needs_working_tree(source),
        .from_fork = manifest->from_fork,
        .subdirectory = g_strdup(source->subdirectory),
        .recipe = g_strdup(manifest->inputs.recipe),
        .lock = json_is_object(manifest->inputs.lock) ? encode_document(manifest->inputs.lock) : g_strdup(""),
        .cells = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free),
    };
    g_ptr_array_add(build_request->cells, axes_copy(manifest->inputs.axes));
    return build_request;
}

static const Cell *only_cell(const LocalPrepare *local)
{
    return local->prepared->plan->cells->pdata[0];
}

/* If the locked toolchain is not available, this uses a toolchain of the same name, and clears the lock in
 * `build_request`. */
static LocalPrepare *prepare_cell(const Config *config, const char *url, BuildRequest *build_request,
                                  GError **error)
{
    g_autoptr(LocalPrepare) locked = local_prepare_new(config, url, build_request, error);
    if (!locked || only_cell(locked)->outcome.state == CELL_QUEUED)
        return g_steal_pointer(&locked);

    build_request->lock[0] = '\0';
    g_autoptr(LocalPrepare) unlocked = local_prepare_new(config, url, build_request, error);
    if (!unlocked)
        return NULL;
    if (only_cell(unlocked)->outcome.state != CELL_QUEUED) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "%s; or add --install to get the very toolchain of the manifest",
                    only_cell(unlocked)->outcome.reason);
        return NULL;
    }
    fputs("The manifest's exact toolchain is not here, so one of the same name stands in. --install may get "
          "it.\n",
          stderr);
    return g_steal_pointer(&unlocked);
}

static ExitStatus open_shell(const Config *config, const LocalPrepare *local, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_for_cell(local->prepared->recipe, only_cell(local)->axes);
    Job job = build_settings_job(config, local->prepared, only_cell(local)->axes, TRUE);
    job.axes = only_cell(local)->axes;
    job.seed = local->seed;
    job.cores = (int)g_get_num_processors();
    if (config->sandbox && !sandbox_check(error))
        return EXIT_UNKNOWN;
    if (recipe->fetch) {
        g_autofree char *log = g_build_filename(local->seed, WORKSPACE_FETCH_LOG, NULL);
        Job fetch = job;
        fetch.kind = JOB_FETCH;
        fetch.log = log;
        g_auto(JobResult) result;
        job_execute(&fetch, &result);
        if (result.outcome.state != CELL_PASSED)
            fprintf(stderr, "The fetch step did not pass: %s\n", result.outcome.reason);
    }
    job.kind = JOB_BUILD;
    fputs("This is the cell's sandbox. `heddle-build` runs its build step, and `exit` discards everything.\n",
          stderr);
    return job_open_shell(&job, recipe, error) == 0 ? EXIT_PASSED : EXIT_FAILED;
}

static json_t *compare(const Manifest *original, const Manifest *again)
{
    g_auto(GStrv) artifacts = manifest_compare_artifacts(original, again);
    g_autoptr(GPtrArray) inputs = manifest_compare_inputs(original, again);
    gboolean same_result =
        original->state == again->state && g_strcmp0(original->signature, again->signature) == 0;
    return json_pack("{ss sb sb so so}", "original_state", CELL_STATE_NAMES[original->state],
                     "result_matches", same_result, "artifacts_match", !*artifacts, "differing_artifacts",
                     encode_strv(artifacts), "differing_inputs", input_differences_to_json(inputs));
}

static void print_input(const json_t *difference)
{
    static const int FLAGS = JSON_ENCODE_ANY | JSON_COMPACT;
    g_autofree char *from = json_dumps(json_object_get(difference, "from"), FLAGS);
    g_autofree char *to = json_dumps(json_object_get(difference, "to"), FLAGS);
    print_coloured(NULL, "  %s: was %.200s, is %.200s\n", peek_text(difference, "input"), from, to);
}

static void print_comparison(const json_t *comparison, const Cell *cell)
{
    if (!decode_boolean(comparison, "result_matches"))
        print_coloured(COLOUR_BAD, "The result is not the original's, which was: %s\n",
                       peek_text(comparison, "original_state"));
    else if (cell->outcome.state == CELL_FAILED)
        print_coloured(COLOUR_GOOD, "It fails as the original did.\n");

    g_auto(GStrv) artifacts = decode_strv(comparison, "differing_artifacts");
    for (GStrv path = artifacts; *path; path++)
        print_coloured(COLOUR_BAD, "The artifact %s differs from the original.\n", *path);
    if (!*artifacts && cell->outcome.artifacts->len > 0)
        print_coloured(COLOUR_GOOD, "The artifacts match the original's, bit for bit (%u compared).\n",
                       cell->outcome.artifacts->len);
    else if (!*artifacts)
        print_coloured(NULL, "There are no artifacts to compare.\n");

    const json_t *inputs = json_object_get(comparison, "differing_inputs"), *difference;
    print_coloured(NULL, json_array_size(inputs) ? "These inputs are not the same:\n"
                                                 : "All inputs are the same.\n");
    size_t i;
    json_array_foreach (inputs, i, difference)
        print_input(difference);
}

static ExitStatus rebuild(const Config *config, const char *url, const BuildRequest *build_request,
                          const Manifest *original, gboolean json, GError **error)
{
    gboolean on_card = original->cards && original->cards->len > 0;
    g_autoptr(LocalRun) run = local_run_new(config, url, !on_card, NULL, error);
    g_autoptr(Build) build = run ? local_run_build(run, build_request, error) : NULL;
    if (!build)
        return EXIT_UNKNOWN;
    const Cell *cell = build->cells->len ? build->cells->pdata[0] : NULL;
    g_autoptr(Manifest) again =
        cell && build->state != BUILD_CANCELLED ? local_run_manifest(run, cell) : NULL;
    g_autoptr(json_t) comparison = again ? compare(original, again) : NULL;
    if (json) {
        g_autoptr(json_t) result = local_run_to_json(run, build);
        json_object_set(result, "comparison", comparison ? comparison : json_null());
        cli_print_json(result);
    } else {
        print_build(build, local_run_folder(run));
        if (comparison)
            print_comparison(comparison, cell);
    }
    /* The exit status follows the cell. The build may pass even so, if the cell is allowed to fail. */
    if (cell && cell->outcome.state == CELL_FAILED)
        return EXIT_FAILED;
    if (!comparison || cell->outcome.state != CELL_PASSED)
        return EXIT_UNKNOWN;
    return decode_boolean(comparison, "artifacts_match") ? EXIT_PASSED : EXIT_FAILED;
}

ExitStatus command_reproduce(int argc, char **argv, GError **error)
{
    g_autofree char *from = NULL;
    gboolean shell = FALSE, install = FALSE, trust = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"shell", 0, 0, G_OPTION_ARG_NONE, &shell, "Open a shell in the cell's sandbox, in place of building",
         NULL},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &from,
         "Get the code from here, not from where the manifest says", "PATH|URL"},
        {"install", 0, 0, G_OPTION_ARG_NONE, &install, "Install the manifest's toolchain if it is missing",
         NULL},
        {"trust", 0, 0, G_OPTION_ARG_NONE, &trust, "Give a fork's commit your network, keys and repositories",
         NULL},
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"CELL|MANIFEST",
                   "Builds a cell again, and says whether its artifacts match and which inputs differ.", 1, 1,
                   options};
    g_autoptr(Config) config = cli_parse(&usage, &argc, &argv, error) ? config_load(NULL, error) : NULL;
    g_autoptr(Manifest) manifest = config ? load_manifest(argv[1], error) : NULL;
    if (!manifest)
        return EXIT_USAGE;
    config->install_toolchains |= install;
    config->cache = FALSE;
    config_drop_pools(config);
    manifest->from_fork &= !trust;
    if (manifest->from_fork)
        fputs("This commit may be a fork's, so it is built on a fork's terms. --trust lifts them.\n", stderr);

    g_autofree char *url = from ? run_args_resolve_url(from) : locate_code(manifest->inputs.source);
    if (!from && g_path_is_absolute(url) && !g_file_test(url, G_FILE_TEST_EXISTS)) {
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "the cell was built from %s, which is not here; name a copy with --source", url);
        return EXIT_USAGE;
    }
    g_autoptr(BuildRequest) build_request = make_build_request(manifest);
    g_autoptr(LocalPrepare) local = prepare_cell(config, url, build_request, error);
    if (!local)
        return EXIT_UNKNOWN;
    return shell ? open_shell(config, local, error)
                 : rebuild(config, url, build_request, manifest, json, error);
}
