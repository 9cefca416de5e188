/* heddle regressions, heddle accept, heddle compare, heddle support */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/print_changes.h"
#include "daemon/cli/print_history.h"
#include "matrix/history/comparison.h"
#include "matrix/model/regression.h"
#include "matrix/model/text.h"

#include <stdio.h>

#define MAX_DIFFERENCES_SHOWN 8
#define MAX_LINES_OF_REGRESSION 8
#define MAX_LINES_OF_COMPARISON 30

static char *describe_cells(const json_t *cause)
{
    size_t count = json_array_size(json_object_get(cause, "cells"));
    return g_strdup_printf("in %zu cell%s, %s%s", count, text_plural(count),
                           json_object_size(json_object_get(cause, "where")) ? "where " : "",
                           peek_text(cause, "summary"));
}

/* A toolchain's list of files is not shown: it is long, and the toolchain's version says more. */
static void print_environment(const json_t *differences)
{
    int shown = 0;
    size_t i;
    const json_t *difference;
    json_array_foreach (differences, i, difference) {
        const char *input = peek_text(difference, "input");
        if (!g_regex_match_simple("^(commit|submodules|recipe)\\b|\\.files\\b", input, 0, 0) &&
            shown++ < MAX_DIFFERENCES_SHOWN) {
            g_autofree char *from = encode_document(json_object_get(difference, "from"));
            g_autofree char *to = encode_document(json_object_get(difference, "to"));
            print_coloured(NULL, "  %s: %s -> %s\n", input, from, to);
        }
    }
}

static void print_regression(const json_t *regression)
{
    g_autofree char *cells = describe_cells(regression), *range = describe_regression_range(regression);
    gint64 id = decode_integer(regression, "id"), suspects = decode_integer(regression, "suspects");
    print_coloured(COLOUR_STRONG, "Regression %" G_GINT64_FORMAT " on %s of %s%s\n", id,
                   peek_text(regression, "branch"), peek_text(regression, "project"),
                   decode_boolean(regression, "muted") ? " (muted)" : "");
    gboolean is_failure = g_strcmp0(peek_text(regression, "kind"), "performance") != 0;
    if (is_failure) {
        print_history_failure(regression, "%s, %s", cells, range);
    } else {
        print_coloured(COLOUR_BAD, "%s", peek_text(regression, "category"));
        print_coloured(NULL, " %s, %s\n", cells, range);
        print_changes(regression, MAX_LINES_OF_REGRESSION);
    }
    if (suspects == 1)
        print_coloured(NULL, "  %.7s is \"%s\", by %s\n", peek_text(regression, "first_bad"),
                       peek_text(regression, "subject"), peek_text(regression, "author"));
    if (g_strcmp0(peek_text(regression, "trigger"), "both") == 0)
        puts("  The environment changed as well:");
    if (g_strcmp0(peek_text(regression, "trigger"), "code") != 0)
        print_environment(json_object_get(regression, "differences"));
    if (suspects > 1)
        print_coloured(COLOUR_FAINT, "  heddle bisect %" G_GINT64_FORMAT "\n", id);
    if (g_strcmp0(peek_text(regression, "category"), PERFORMANCE_CATEGORY_NAMES[PERFORMANCE_SLOWER]) == 0)
        print_coloured(COLOUR_FAINT, "  heddle run --rev %.7s --base %.7s\n",
                       peek_text(regression, "first_bad"), peek_text(regression, "last_good"));
    else
        print_coloured(COLOUR_FAINT, "  heddle reproduce %" G_GINT64_FORMAT "\n",
                       decode_integer(regression, "first_bad_cell"));
    if (is_failure)
        print_coloured(COLOUR_FAINT, "  heddle signature %s\n", peek_text(regression, "signature"));
    else if (g_strcmp0(peek_text(regression, "state"), "open") == 0)
        print_coloured(COLOUR_FAINT, "  heddle accept %" G_GINT64_FORMAT "\n", id);
}

static gboolean add_selections(GString *path, GStrv selections, GError **error)
{
    for (; selections && *selections; selections++) {
        g_auto(GStrv) parts = g_strsplit(*selections, "=", 2);
        if (g_strv_length(parts) != 2)
            return heddle_fail(error, HEDDLE_ERROR_USAGE, "--only takes AXIS=VALUE, not \"%s\"", *selections);
        g_autofree char *name = g_strconcat("axis.", parts[0], NULL);
        api_client_add_parameter(path, name, parts[1]);
    }
    return TRUE;
}

static void mention_performance(const char *query, GError **error)
{
    g_autoptr(GString) path = g_string_new(query);
    api_client_add_parameter(path, "kind", "performance");
    g_autoptr(json_t) list = api_client_list(path->str, error);
    size_t count = json_array_size(json_object_get(list, "items"));
    if (count > 0)
        print_coloured(NULL, "\n--kind performance lists %zu open performance regression%s.\n", count,
                       text_plural(count));
}

ExitStatus command_regressions(int argc, char **argv, GError **error)
{
    g_autofree char *branch = NULL, *kind = NULL, *state = NULL, *category = NULL, *since = NULL;
    g_auto(GStrv) only = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"branch", 0, 0, G_OPTION_ARG_STRING, &branch, "Only on this branch", "NAME"},
        {"kind", 0, 0, G_OPTION_ARG_STRING, &kind, "failure (the default), performance or all", "KIND"},
        {"state", 0, 0, G_OPTION_ARG_STRING, &state, "open (the default), fixed, dropped, accepted or all",
         "STATE"},
        {"category", 0, 0, G_OPTION_ARG_STRING, &category, "Only of this category", "NAME"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &since, "Only those that opened since then", "DATE"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &only, "Only those that strike such a cell", "AXIS=VALUE"},
        JSON_OPTION(&json),
        {0},
    };
    g_autoptr(GString) path = g_string_new("regressions");
    if (!cli_parse(
            &(Usage){"[PROJECT]", "Lists what used to pass and now fails, or what got worse.", 0, 1, options},
            &argc, &argv, error) ||
        !add_selections(path, only, error))
        return EXIT_USAGE;
    api_client_add_parameter(path, "project", argc > 1 ? argv[1] : NULL);
    api_client_add_parameter(path, "branch", branch);
    api_client_add_parameter(path, "state", state);
    api_client_add_parameter(path, "category", category);
    api_client_add_parameter(path, "since", since);
    g_autofree char *of_any_kind = g_strdup(path->str);
    api_client_add_parameter(path, "kind", kind);
    g_autoptr(json_t) list = api_client_list(path->str, error);
    const json_t *items = json_object_get(list, "items");
    if (list && json)
        cli_print_json(list);
    else if (list && json_array_size(items) == 0)
        puts(state ? "No such regressions." : "No open regressions.");
    for (size_t i = 0; !json && i < json_array_size(items); i++) {
        fputs(i ? "\n" : "", stdout);
        print_regression(json_array_get(items, i));
    }
    if (list && !json && !kind && !state && !category)
        mention_performance(of_any_kind, error);
    return EXIT_PASSED;
}

ExitStatus command_accept(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    Usage usage = {"REGRESSION", "Closes a performance regression, and takes its figures as they are.", 1, 1,
                   (const GOptionEntry[]){JSON_OPTION(&json), {0}}};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autoptr(GString) path = api_client_path("regressions", argv[1], "/accept");
    g_autoptr(json_t) regression = api_client_call("POST", NULL, error, "%s", path->str);
    if (regression && json)
        cli_print_json(regression);
    else if (regression)
        print_coloured(NULL, "Accepted regression %" G_GINT64_FORMAT ": %s\n",
                       decode_integer(regression, "id"), peek_text(regression, "text"));
    return EXIT_PASSED;
}

static void print_benchmark_runs(const json_t *runs)
{
    if (json_array_size(runs) > 0)
        print_coloured(COLOUR_STRONG, "\nBenchmarks\n");
    size_t i;
    const json_t *item;
    json_array_foreach (runs, i, item) {
        const json_t *run = json_object_get(item, "run");
        g_autoptr(Axes) axes = axes_from_json(json_object_get(item, "axes"));
        g_autofree char *label = axes_label(axes);
        print_coloured(NULL, "  %s: %s", label, peek_text(run, "text"));
        if (!peek_text(run, "reason") && peek_text(run, "base_commit"))
            print_coloured(NULL, ", against %.7s%s", peek_text(run, "base_commit"),
                           decode_boolean(item, "in_changes") ? "" : ", which is not this comparison's base");
        putchar('\n');
    }
}

static void print_figures(const json_t *comparison)
{
    const char *machine_code = peek_text(comparison, "machine_code");
    if (g_strcmp0(machine_code, "same") == 0)
        puts("No machine code changed.");
    if (json_array_size(json_object_get(comparison, "changes")) > 0)
        print_coloured(COLOUR_STRONG, "\nChanges\n");
    print_changes(comparison, MAX_LINES_OF_COMPARISON);
    print_benchmark_runs(json_object_get(comparison, "benchmarks"));
}

static void print_comparison(const json_t *comparison)
{
    static const char *const HEADINGS[DIFF_COUNT] = {
        "New", "Fixed", "Still failing", "Failing, where the base did not get that far",
        "Failing in the base, where this build did not get that far"};
    if (decode_integer(comparison, "base"))
        printf("Build %" G_GINT64_FORMAT " against build %" G_GINT64_FORMAT ".\n",
               decode_integer(comparison, "head"), decode_integer(comparison, "base"));
    else
        puts("No ancestor of this build's commit has been built; name a build with --base.");
    size_t total = 0;
    for (int kind = 0; kind < DIFF_COUNT; kind++) {
        const json_t *causes = json_object_get(comparison, DIFF_NAMES[kind]);
        if (json_array_size(causes) > 0)
            print_coloured(COLOUR_STRONG, "\n%s\n", HEADINGS[kind]);
        for (size_t i = 0; i < json_array_size(causes); i++, total++) {
            g_autofree char *cells = describe_cells(json_array_get(causes, i));
            print_history_failure(json_array_get(causes, i), "%s", cells);
        }
    }
    if (peek_text(comparison, "incomplete"))
        print_coloured(NULL, "\nThis build may have broken more than is known: %s\n",
                       peek_text(comparison, "incomplete"));
    else if (total == 0)
        puts("No cell failed.");
    gint64 without_base = decode_integer(comparison, "cells_without_base");
    if (without_base && decode_integer(comparison, "base"))
        printf("%" G_GINT64_FORMAT " cell%s could not be compared: the base has no result there.\n",
               without_base, text_plural(without_base));
    print_figures(comparison);
}

ExitStatus command_compare(int argc, char **argv, GError **error)
{
    g_autofree char *base = NULL;
    gboolean json = FALSE, markdown = FALSE;
    const GOptionEntry options[] = {
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Print the text of a pull request's comment", NULL},
        {"base", 0, 0, G_OPTION_ARG_STRING, &base, "By default, the nearest ancestor's build", "BUILD"},
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"BUILD",
                   "Says what a build broke and fixed, and what it did to kernels and artifacts. Exits with "
                   "1 if it broke something, and with 3 if "
                   "that is not known.",
                   1, 1, options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    if (json && markdown) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "give either --json or --markdown");
        return EXIT_USAGE;
    }
    g_autoptr(GString) path = api_client_path("builds", argv[1], "/compare");
    api_client_add_parameter(path, "base", base);
    g_autoptr(json_t) comparison = api_client_call("GET", NULL, error, "%s", path->str);
    api_client_add_parameter(path, "format", "markdown");
    g_autoptr(json_t) text =
        comparison && markdown ? api_client_call("GET", NULL, error, "%s", path->str) : NULL;
    if (json_is_string(text))
        print_coloured(NULL, "%s", json_string_value(text));
    else if (comparison && !markdown)
        (json ? cli_print_json : print_comparison)(comparison);
    if (json_array_size(json_object_get(comparison, DIFF_NAMES[DIFF_NEW])) > 0)
        return EXIT_FAILED;
    gboolean unknown = peek_text(comparison, "incomplete") ||
                       json_array_size(json_object_get(comparison, DIFF_NAMES[DIFF_UNCOMPARED])) > 0;
    return unknown ? EXIT_UNKNOWN : EXIT_PASSED;
}

ExitStatus command_support(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    Usage usage = {"PROJECT [REF]", "Prints what a branch or tag is known to work with, as a Markdown table.",
                   1, 2, (const GOptionEntry[]){JSON_OPTION(&json), {0}}};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autoptr(GString) path = api_client_path("projects", argv[1], "/support");
    api_client_add_parameter(path, "ref", argc > 2 ? argv[2] : NULL);
    api_client_add_parameter(path, "format", json ? NULL : "markdown");
    g_autoptr(json_t) support = api_client_call("GET", NULL, error, "%s", path->str);
    if (json_is_string(support))
        print_coloured(NULL, "%s", json_string_value(support));
    else if (support)
        cli_print_json(support);
    return EXIT_PASSED;
}
