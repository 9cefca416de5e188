/* heddle run */
#include "daemon/cli/commands.h"
#include "daemon/cli/local_run.h"
#include "daemon/cli/print_build.h"
#include "daemon/cli/run_args.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"
#include "matrix/model/manifest_diff.h"

/* How two builds of the same cells differ. */
typedef struct {
    guint files;         /* how many artifacts were compared */
    json_t *differences; /* {cell, again, axes, states, artifacts, inputs} for each cell that differs */
} RebuildDiff;

static void compare_cells(const LocalRun *run, const Cell *first, const Cell *second, RebuildDiff *diff)
{
    g_autoptr(Manifest) before = local_run_manifest(run, first);
    g_autoptr(Manifest) after = local_run_manifest(run, second);
    g_auto(GStrv) artifacts = manifest_compare_artifacts(before, after);
    g_autoptr(GPtrArray) inputs = manifest_compare_inputs(before, after);
    diff->files += first->outcome.artifacts->len;
    if (*artifacts || first->outcome.state != second->outcome.state)
        json_array_append_new(diff->differences,
                              json_pack("{sI sI so s[ss] so so}", "cell", (json_int_t)first->id, "again",
                                        (json_int_t)second->id, "axes", axes_to_json(first->axes), "states",
                                        CELL_STATE_NAMES[first->outcome.state],
                                        CELL_STATE_NAMES[second->outcome.state], "artifacts",
                                        encode_strv(artifacts), "inputs", input_differences_to_json(inputs)));
}

static gboolean build_again(LocalRun *run, BuildRequest *build_request, const Build *first, RebuildDiff *diff,
                            GError **error)
{
    /* Build the same cells of the same commit, even if its branch has moved. */
    build_request->cells = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free);
    EACH (const Cell, cell, first->cells)
        g_ptr_array_add(build_request->cells, axes_copy(cell->axes));
    if (!build_request->working_tree) {
        g_free(build_request->ref);
        build_request->ref = g_strdup(first->source->commit);
    }
    g_autoptr(Build) second = local_run_build(run, build_request, error);
    if (!second)
        return FALSE;
    if (second->state == BUILD_CANCELLED)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the second build was interrupted");
    for (guint i = 0; i < first->cells->len; i++)
        compare_cells(run, first->cells->pdata[i], second->cells->pdata[i], diff);
    return TRUE;
}

static void print_rebuild_diff(const RebuildDiff *diff, const char *folder)
{
    size_t i;
    const json_t *difference;
    json_array_foreach (diff->differences, i, difference) {
        g_autoptr(Axes) axes = axes_from_json(json_object_get(difference, "axes"));
        g_autofree char *label = axes_label(axes);
        g_auto(GStrv) states = decode_strv(difference, "states");
        g_auto(GStrv) artifacts = decode_strv(difference, "artifacts");
        print_coloured(COLOUR_BAD, "Not reproducible: %s\n", label);
        if (!g_str_equal(states[0], states[1]))
            print_coloured(NULL, "  first %s, then %s\n", states[0], states[1]);
        for (GStrv path = artifacts; *path; path++)
            print_coloured(
                NULL, "  %s differs: %s/artifacts/{%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT "}/%s\n", *path,
                folder, decode_integer(difference, "cell"), decode_integer(difference, "again"), *path);
    }
    if (json_array_size(diff->differences) == 0 && diff->files > 0)
        print_coloured(COLOUR_GOOD, "Reproducible: the second build gave identical artifacts (%u compared)\n",
                       diff->files);
}

static void warn_if_no_benchmark(const Build *build)
{
    EACH (const Cell, cell, build->cells)
        if (outcome_find_step(&cell->outcome, STEP_BENCHMARK))
            return;
    g_printerr("warning: --base had nothing to compare, since no cell that passed has a benchmark step\n");
}

ExitStatus command_run(int argc, char **argv, GError **error)
{
    g_auto(RunArgs) args = {.takes_reports = TRUE};
    if (!run_args_parse(
            &args,
            "Builds a project's matrix here, with no daemon. A PATH with no --rev means the working tree.",
            argc, argv, error))
        return EXIT_USAGE;
    g_autoptr(LocalRun) run = local_run_new(args.config, args.url, args.no_gpu, args.base, error);
    g_autoptr(Build) build = run ? local_run_build(run, args.build_request, error) : NULL;
    if (!build) {
        run_reports_write_error(&args.reports, (*error)->message);
        return EXIT_UNKNOWN;
    }

    if (args.base)
        warn_if_no_benchmark(build);
    gboolean twice = args.twice && build->state != BUILD_CANCELLED && build->counts[CELL_PASSED] > 0;
    g_autoptr(json_t) differences = json_array();
    RebuildDiff diff = {0, differences};
    args.config->cache = FALSE;
    if (twice && !build_again(run, args.build_request, build, &diff, error)) {
        run_reports_write_error(&args.reports, (*error)->message);
        return EXIT_UNKNOWN;
    }

    if (args.json) {
        g_autoptr(json_t) json = local_run_to_json(run, build);
        if (twice)
            json_object_set(json, "differences", differences);
        cli_print_json(json);
    } else {
        print_build(build, local_run_folder(run));
        print_rebuild_diff(&diff, local_run_folder(run));
    }
    const char *failure =
        json_array_size(differences) > 0 ? "not reproducible: a second build gave other results" : NULL;
    if (!run_reports_write(&args.reports, run, build, failure, error))
        return EXIT_UNKNOWN;
    if (failure)
        return EXIT_FAILED;
    if (twice && diff.files == 0)
        heddle_fail(error, HEDDLE_ERROR_RECIPE,
                    "--twice had no file to compare; name some under `artifacts` in the recipe");
    return build_exit_status(build->state);
}
