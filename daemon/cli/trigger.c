/* heddle trigger, heddle rerun, heddle cancel */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/print_build.h"
#include "daemon/cli/progress.h"

#include <stdio.h>

#define WAIT_OPTION(flag)                                                                            \
    {                                                                                                \
        "wait", 0, 0, G_OPTION_ARG_NONE, flag, "Wait for the build, and exit with its verdict", NULL \
    }

static gboolean show_progress(const json_t *json, gpointer progress)
{
    g_autoptr(Build) build = build_from_json(json);
    progress_show(progress, build);
    return build_state_is_final(build->state);
}

static json_t *wait_for(gint64 id, GError **error)
{
    g_autoptr(Progress) progress = progress_new();
    return api_client_await("builds", id, show_progress, progress, error);
}

static void print_regressions(const json_t *build)
{
    size_t i;
    const json_t *cause;
    json_array_foreach (json_object_get(build, "causes"), i, cause)
        if (decode_integer(cause, "regression"))
            print_coloured(NULL, "%s is regression %" G_GINT64_FORMAT ", first seen at %.7s\n",
                           peek_text(cause, "category"), decode_integer(cause, "regression"),
                           peek_text(cause, "since"));
}

/* `queued` is NULL if the error is set. */
static ExitStatus follow(json_t *queued, gboolean wait, gboolean json, GError **error)
{
    g_autoptr(json_t) latest =
        queued && wait ? wait_for(decode_integer(queued, "id"), error) : json_incref(queued);
    if (!latest)
        return EXIT_UNKNOWN;
    g_autoptr(Build) build = build_from_json(latest);
    if (json) {
        cli_print_json(latest);
    } else if (wait) {
        print_build(build, NULL);
        print_regressions(latest);
    } else {
        printf("Build %" G_GINT64_FORMAT " is queued.\n", build->id);
    }
    return wait ? build_exit_status(build->state) : EXIT_PASSED;
}

ExitStatus command_trigger(int argc, char **argv, GError **error)
{
    g_autofree char *tier = NULL, *commit = NULL, *base = NULL;
    gboolean wait = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"tier", 0, 0, G_OPTION_ARG_STRING, &tier, "Only the cells of this tier", "NAME"},
        {"commit", 0, 0, G_OPTION_ARG_STRING, &commit, "This commit of the branch, in place of its tip",
         "HASH"},
        {"base", 0, 0, G_OPTION_ARG_STRING, &base, "The branch that a pull request is meant for", "BRANCH"},
        WAIT_OPTION(&wait),
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"PROJECT [REF]",
                   "Asks the daemon to build a branch, tag or commit; by default, the default branch.", 1, 2,
                   options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autofree char *project = api_client_escape(argv[1]);
    g_autoptr(json_t) body =
        json_pack("{so so so so}", "ref", encode_text(argc > 2 ? argv[2] : NULL), "tier", encode_text(tier),
                  "commit", encode_text(commit), "base", encode_text(base));
    g_autoptr(json_t) queued = api_client_call("POST", body, error, "projects/%s/builds", project);
    return follow(queued, wait, json, error);
}

ExitStatus command_rerun(int argc, char **argv, GError **error)
{
    gboolean failed = FALSE, of_cell = FALSE, wait = FALSE, json = FALSE;
    g_auto(GStrv) states = NULL;
    const GOptionEntry options[] = {
        {"failed", 0, 0, G_OPTION_ARG_NONE, &failed, "Only the cells that did not pass", NULL},
        {"state", 0, 0, G_OPTION_ARG_STRING_ARRAY, &states,
         "Only the cells in this state: failed, error or cancelled. May be repeated", "STATE"},
        {"cell", 0, 0, G_OPTION_ARG_NONE, &of_cell, "The id is that of one cell", NULL},
        WAIT_OPTION(&wait),
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"BUILD", "Builds the same commit again, as a new build.", 1, 1, options}, &argc,
                   &argv, error))
        return EXIT_USAGE;
    g_autoptr(GString) path = api_client_path(of_cell ? "cells" : "builds", argv[1], "/rerun");
    g_autoptr(json_t) body = of_cell ? NULL : json_pack("{sb}", "failed", failed);
    if (body && states)
        json_object_set_new(body, "states", encode_strv(states));
    g_autoptr(json_t) queued = api_client_call("POST", body, error, "%s", path->str);
    return follow(queued, wait, json, error);
}

ExitStatus command_cancel(int argc, char **argv, GError **error)
{
    if (!cli_parse(&(Usage){"BUILD", "Stops one of the daemon's builds, with all its processes.", 1, 1, NULL},
                   &argc, &argv, error))
        return EXIT_USAGE;
    g_autofree char *id = api_client_escape(argv[1]);
    g_autoptr(json_t) build = api_client_call("POST", NULL, error, "builds/%s/cancel", id);
    if (build)
        printf("Build %s is being stopped.\n", id);
    return EXIT_PASSED;
}
