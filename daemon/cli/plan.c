/* heddle plan */
#include "daemon/cli/commands.h"
#include "daemon/cli/local_prepare.h"
#include "daemon/cli/print_build.h"
#include "daemon/cli/print_grid.h"
#include "daemon/cli/print_settings.h"
#include "daemon/cli/run_args.h"
#include "matrix/model/each.h"
#include "matrix/model/publication.h"
#include "matrix/model/text.h"

static void print_plan(const Plan *plan)
{
    gint64 counts[CELL_STATE_COUNT] = {0};
    EACH (const Cell, cell, plan->cells)
        counts[cell->outcome.state]++;
    g_autofree char *summary = describe_cell_counts(counts);
    print_grid(plan->cells);
    print_coloured(COLOUR_STRONG, "%s\n", summary);
    print_build_reasons(plan->cells, CELL_ERROR, "error");
    print_build_reasons(plan->cells, CELL_UNSUPPORTED, "unsupported");

    /* Give all left-out cells one state, so that one call prints the reasons of all of them. */
    EACH (Cell, cell, plan->left_out)
        cell->outcome.state = CELL_CANCELLED;
    print_build_reasons(plan->left_out, CELL_CANCELLED, "not planned");
}

static void print_publish(const PublishStep *step)
{
    g_autofree char *events = g_strjoinv(", ", step->on);
    if (step->run)
        print_coloured(NULL,
                       "publish: the daemon runs it after a passed build, on %s; `heddle run` never does\n",
                       events);
}

static void print_benchmark(const Recipe *recipe, const GPtrArray *cells)
{
    guint count = 0;
    EACH (const Cell, cell, cells) {
        g_autoptr(Recipe) own = recipe_for_cell(recipe, cell->axes);
        count += own->benchmark.step.run && cell->outcome.state == CELL_QUEUED;
    }
    if (count == 0)
        return;
    print_coloured(NULL,
                   "benchmark: in %u cell%s, if a card runs the code natively; `heddle run` needs --base",
                   count, text_plural(count));
    EACH (const Tier, tier, recipe->tiers)
        if (!tier->benchmark)
            print_coloured(NULL, "; tier %s leaves it out", tier->name);
    print_coloured(NULL, "\n");
}

static json_t *publish_to_json(const PublishStep *step)
{
    return step->run
               ? json_pack("{so so}", "on", encode_strv(step->on), "secrets", encode_strv(step->secrets))
               : NULL;
}

static json_t *cells_to_json(const Recipe *recipe, const GPtrArray *cells)
{
    json_t *list = json_array();
    EACH (const Cell, cell, cells) {
        g_autoptr(Recipe) own = recipe_for_cell(recipe, cell->axes);
        g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
        json_t *json = cell_to_json(cell), *lines = json_array();
        EACH (const Override, override, applied)
            json_array_append_new(lines, json_integer(override->node->line));
        json_object_set_new(json, "override_lines", lines);
        json_object_set_new(json, "settings", settings_to_json(own, cell->axes));
        g_autofree char *folder = recipe->publish.run ? publication_folder_name(cell->axes) : NULL;
        if (folder)
            json_object_set_new(json, "publish_folder", json_string(folder));
        json_array_append_new(list, json);
    }
    return list;
}

ExitStatus command_plan(int argc, char **argv, GError **error)
{
    g_auto(RunArgs) args = {0};
    if (!run_args_parse(&args, "Lists the cells that `heddle run` would build, and why any cannot be built.",
                        argc, argv, error))
        return EXIT_USAGE;
    args.config->install_toolchains = FALSE;
    g_autoptr(LocalPrepare) local = local_prepare_new(args.config, args.url, args.build_request, error);
    if (!local)
        return EXIT_UNKNOWN;

    const Plan *plan = local->prepared->plan;
    const Recipe *recipe = local->prepared->recipe;
    EACH (const char, warning, recipe->warnings)
        g_printerr("warning: %s\n", warning);
    gint64 id = 0;
    EACH (Cell, cell, plan->cells)
        cell->id = ++id;
    if (args.json) {
        g_autoptr(json_t) json = json_pack("{so* so so}", "publish", publish_to_json(&recipe->publish),
                                           "cells", cells_to_json(recipe, plan->cells), "left_out",
                                           encode_list(plan->left_out, (Encoder)cell_to_json));
        cli_print_json(json);
    } else {
        print_plan(plan);
        print_benchmark(recipe, plan->cells);
        print_publish(&recipe->publish);
        print_settings(recipe, plan->cells);
    }
    return EXIT_PASSED;
}
