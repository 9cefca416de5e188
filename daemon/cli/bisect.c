/* heddle bisect */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"

#include <stdio.h>

static gboolean show_probes(const json_t *bisect, gpointer shown)
{
    size_t *count = shown;
    const json_t *probe;
    for (; peek_text(probe = json_array_get(json_object_get(bisect, "probes"), *count), "verdict");
         ++*count) {
        g_autofree char *value = cli_printable(peek_text(probe, "value"));
        fprintf(stderr, "%-8s %.*s (build %" G_GINT64_FORMAT ")\n", peek_text(probe, "verdict"),
                peek_text(bisect, "axis") ? 100 : 7, value, decode_integer(probe, "build"));
    }
    return g_strcmp0(peek_text(bisect, "state"), "running") != 0;
}

static json_t *make_body(const char *typed_id, gboolean of_cell, const char *axis, const char *values,
                         GError **error)
{
    gint64 id;
    if (!g_ascii_string_to_signed(typed_id, 10, 1, G_MAXINT64, &id, NULL)) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "\"%s\" is not an id; `heddle regressions` shows them",
                    typed_id);
        return NULL;
    }
    g_auto(GStrv) list = values ? g_regex_split_simple("\\s*,\\s*", values, 0, 0) : NULL;
    return json_pack("{sI so so*}", of_cell ? "cell" : "regression", (json_int_t)id, "axis",
                     encode_text(axis), "values", list ? encode_strv(list) : NULL);
}

ExitStatus command_bisect(int argc, char **argv, GError **error)
{
    g_autofree char *axis = NULL, *values = NULL;
    gboolean of_cell = FALSE, wait = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"axis", 0, 0, G_OPTION_ARG_STRING, &axis, "Along this axis, and not over commits", "NAME"},
        {"values", 0, 0, G_OPTION_ARG_STRING, &values, "By default, the matrix's and the installed ones",
         "A,B,..."},
        {"cell", 0, 0, G_OPTION_ARG_NONE, &of_cell, "The id is that of a failed cell", NULL},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Wait for the answer; exit with 3 if there is none", NULL},
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"REGRESSION",
                   "Finds the first commit, or the first value of an axis, that fails in this way.", 1, 1,
                   options};
    g_autoptr(json_t) body =
        cli_parse(&usage, &argc, &argv, error) ? make_body(argv[1], of_cell, axis, values, error) : NULL;
    g_autoptr(json_t) started = body ? api_client_call("POST", body, error, "bisects") : NULL;
    g_autoptr(json_t) bisect = started && wait ? api_client_await("bisects", decode_integer(started, "id"),
                                                                  show_probes, &(size_t){0}, error)
                                               : json_incref(started);
    if (!bisect)
        return EXIT_UNKNOWN;
    if (json)
        cli_print_json(bisect);
    else
        print_coloured(NULL, "Bisect %" G_GINT64_FORMAT ": %s.\n", decode_integer(bisect, "id"),
                       peek_text(bisect, "summary") ? peek_text(bisect, "summary") : "running");
    return g_strv_contains((const char *[]){"inconclusive", "cancelled", NULL}, peek_text(bisect, "state"))
               ? EXIT_UNKNOWN
               : EXIT_PASSED;
}
