/* heddle signature, heddle search, heddle reclassify */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/print_history.h"

#include <stdio.h>

/* An empty text clears the member. */
static void add_change(json_t *changes, const char *name, const char *text)
{
    if (text)
        json_object_set_new(changes, name, encode_text(*text ? text : NULL));
}

static gboolean annotate(const json_t *signature, const json_t *changes, GError **error)
{
    const json_t *projects = json_object_get(signature, "projects");
    if (json_array_size(projects) != 1)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "several projects have this signature; name one with --project");
    g_autoptr(json_t) note =
        api_client_call("PATCH", changes, error, "projects/%s/signatures/%s",
                        json_string_value(json_array_get(projects, 0)), peek_text(signature, "signature"));
    return note != NULL;
}

ExitStatus command_signature(int argc, char **argv, GError **error)
{
    g_autofree char *project = NULL, *note = NULL, *issue = NULL, *mute = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Only in this project", "NAME"},
        {"note", 0, 0, G_OPTION_ARG_STRING, &note, "Set its note; \"\" clears this and the next two", "TEXT"},
        {"issue", 0, 0, G_OPTION_ARG_STRING, &issue, "Link it to an issue", "URL"},
        {"mute-until", 0, 0, G_OPTION_ARG_STRING, &mute, "Mute it", "DATE"},
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"SIGNATURE", "Shows a signature's history, or annotates it.", 1, 1, options},
                   &argc, &argv, error))
        return EXIT_USAGE;
    g_autoptr(json_t) changes = json_object();
    add_change(changes, "note", note);
    add_change(changes, "issue", issue);
    add_change(changes, "muted_until", mute);
    g_autoptr(GString) path = api_client_path("signatures", argv[1], "");
    api_client_add_parameter(path, "project", project);
    g_autoptr(json_t) signature = api_client_call("GET", NULL, error, "%s", path->str);
    if (signature && json_object_size(changes) > 0) {
        g_autoptr(json_t) before = g_steal_pointer(&signature);
        signature =
            annotate(before, changes, error) ? api_client_call("GET", NULL, error, "%s", path->str) : NULL;
    }
    if (signature && json) {
        cli_print_json(signature);
    } else if (signature) {
        print_history_failure(signature, "with signature %s", peek_text(signature, "signature"));
        print_history_signature(signature);
    }
    return EXIT_PASSED;
}

ExitStatus command_search(int argc, char **argv, GError **error)
{
    g_autofree char *project = NULL, *limit = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"project", 0, 0, G_OPTION_ARG_STRING, &project, "Only in this project", "NAME"},
        {"limit", 0, 0, G_OPTION_ARG_STRING, &limit, "How many to show; 20 by default", "N"},
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(
            &(Usage){"WORD...", "Finds the latest failures that hold all these words.", 1, -1, options},
            &argc, &argv, error))
        return EXIT_USAGE;
    g_autofree char *words = g_strjoinv(" ", argv + 1);
    g_autoptr(GString) path = g_string_new("search");
    api_client_add_parameter(path, "q", words);
    api_client_add_parameter(path, "project", project);
    api_client_add_parameter(path, "limit", limit ? limit : "20");
    g_autoptr(json_t) page = api_client_call("GET", NULL, error, "%s", path->str);
    const json_t *items = json_object_get(page, "items");
    if (page && json)
        cli_print_json(page);
    for (size_t i = 0; !json && i < json_array_size(items); i++) {
        const json_t *found = json_array_get(items, i);
        print_history_failure(found, "in build %" G_GINT64_FORMAT " of %s on %.10s, signature %s",
                              decode_integer(found, "build"), peek_text(found, "project"),
                              peek_text(found, "seen_at"), peek_text(found, "signature"));
    }
    if (page && !json && (peek_text(page, "next") || json_array_size(items) == 0))
        puts(peek_text(page, "next") ? "There are more; raise --limit." : "No failure holds these words.");
    return EXIT_PASSED;
}

ExitStatus command_reclassify(int argc, char **argv, GError **error)
{
    gboolean all = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Also the logs that this version has triaged", NULL},
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"[PROJECT]",
                   "Triages the daemon's stored logs again, after an upgrade. Notes and regressions "
                   "follow a signature that changes.",
                   0, 1, options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autoptr(json_t) body =
        json_pack("{so sb}", "project", encode_text(argc > 1 ? argv[1] : NULL), "all", all);
    json_int_t builds = 0, changed = 0;
    do {
        g_autoptr(json_t) reply = api_client_call("POST", body, error, "reclassify");
        if (!reply)
            return EXIT_UNKNOWN;
        builds += decode_integer(reply, "builds");
        changed += decode_integer(reply, "changed");
        json_object_set(body, "cursor", json_object_get(reply, "next"));
    } while (peek_text(body, "cursor"));
    g_autoptr(json_t) total = json_pack("{sI sI}", "builds", builds, "changed", changed);
    if (json)
        cli_print_json(total);
    else
        printf("Builds triaged again: %lld. Cells whose failures changed: %lld.\n", builds, changed);
    return EXIT_PASSED;
}
