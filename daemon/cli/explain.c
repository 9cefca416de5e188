/* `heddle explain`: the failures in any log or pasted bug report. */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_file.h"
#include "daemon/cli/print_history.h"
#include "matrix/recipe/recipe.h"
#include "matrix/triage/explainer.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <string.h>

#define CHUNK_BYTES (64 * 1024)

/* Forges offer logs in these compressed formats. Triage would find no failure in the compressed bytes. */
static const struct {
    const char *magic;
    const char *unpacker;
} PACKED[] = {
    {"\x1f\x8b\x08", "zcat"},
    {"\x28\xb5\x2f\xfd", "zstdcat"},
    {"\xfd\x37zXZ", "xzcat"},
    {"PK\x03\x04", "unzip -p"},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static gboolean cannot_read(const char *path, GError **error)
{
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot read %s: %s", path, g_strerror(errno));
}

static Recipe *read_recipe(const char *path, GError **error)
{
    gsize length;
    g_autofree char *text = input_file_read(path, RECIPE_MAX_BYTES, &length, error);
    return text ? recipe_parse(path, text, length, error) : NULL;
}

static gboolean check_is_plain(const char *path, const char *start, gsize length, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(PACKED); i++)
        if (length >= strlen(PACKED[i].magic) && memcmp(start, PACKED[i].magic, strlen(PACKED[i].magic)) == 0)
            return heddle_fail(error, HEDDLE_ERROR_USAGE,
                               "%s is compressed; pipe it through `%s` into `heddle explain -`", path,
                               PACKED[i].unpacker);
    return TRUE;
}

static gboolean read_log(const char *path, Explainer *explainer, GError **error)
{
    gboolean piped = g_str_equal(path, "-");
    g_autoptr(FILE) opened = piped ? NULL : fopen(path, "rbe");
    FILE *log = piped ? stdin : opened;
    const char *name = piped ? "standard input" : path;
    if (!log)
        return cannot_read(name, error);

    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    gsize length = fread(chunk, 1, CHUNK_BYTES, log);
    if (!check_is_plain(name, chunk, length, error))
        return FALSE;
    for (; length > 0; length = fread(chunk, 1, CHUNK_BYTES, log))
        explainer_feed(explainer, chunk, length);
    return !ferror(log) || cannot_read(name, error);
}

static void print_detail(const char *text)
{
    g_autofree char *printable = cli_printable(text);
    printf("  %s\n", printable);
}

static void print_failure(const Failure *failure)
{
    gboolean colour = cli_wants_colour();
    g_autofree char *test = cli_printable(failure->test);
    printf("%s%s%s%s%s at line %" G_GINT64_FORMAT ", signature %s\n", colour ? "\033[1;31m" : "",
           CATEGORY_NAMES[failure->category], colour ? "\033[0m" : "", failure->test ? " in " : "", test,
           failure->line, failure->signature);
    print_detail(failure->text);
    if (failure->has_tolerance)
        printf("  The error is %g, and the limit is %g\n", failure->observed, failure->limit);
    if (failure->hint)
        print_detail(failure->hint);
}

/* Sets `recipe` to that of the project's default branch, or leaves it NULL if there is none. */
static gboolean fetch_recipe(const char *project, Recipe **recipe, GError **error)
{
    g_autoptr(GString) path = api_client_path("projects", project, "/recipe");
    g_autoptr(json_t) reply = api_client_call("GET", NULL, error, "%s", path->str);
    const char *text = peek_text(reply, "recipe");
    if (text)
        *recipe = recipe_parse(project, text, strlen(text), NULL);
    return reply != NULL;
}

static gboolean add_projects(Explainer *explainer, GError **error)
{
    g_autoptr(json_t) projects = api_client_list("projects", error);
    size_t i;
    json_t *project;
    json_array_foreach (json_object_get(projects, "items"), i, project) {
        g_autoptr(Recipe) recipe = NULL;
        if (!fetch_recipe(peek_text(project, "name"), &recipe, error))
            return FALSE;
        if (recipe)
            explainer_add_project(explainer, peek_text(project, "name"), g_steal_pointer(&recipe->triage));
    }
    return projects != NULL;
}

static gboolean has_signature(const char *project, const char *signature, G_GNUC_UNUSED gpointer context)
{
    g_autoptr(GString) path = api_client_path("signatures", signature, "");
    api_client_add_parameter(path, "project", project);
    g_autoptr(json_t) history = api_client_call("GET", NULL, NULL, "%s", path->str);
    return history != NULL;
}

/* Only signatures go to the daemon, and never the log. */
static gboolean add_histories(json_t *failures, GError **error)
{
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure) {
        g_autoptr(GError) problem = NULL;
        json_t *history =
            g_str_equal(peek_text(failure, "category"), CATEGORY_NAMES[CATEGORY_UNKNOWN])
                ? NULL
                : api_client_call("GET", NULL, &problem, "signatures/%s", peek_text(failure, "signature"));
        if (problem && heddle_error_code(problem) != HEDDLE_ERROR_NOT_FOUND) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return FALSE;
        }
        json_object_set_new(failure, "history", history ? history : json_null());
    }
    return TRUE;
}

static void print_failures(const GPtrArray *failures, const json_t *explained)
{
    if (failures->len == 0)
        puts("No failure found in this log.");
    for (guint i = 0; i < failures->len; i++) {
        if (i > 0)
            putchar('\n');
        print_failure(failures->pdata[i]);
        const json_t *history = json_object_get(json_array_get(explained, i), "history");
        if (json_is_object(history))
            print_history_signature(history);
        else if (history)
            puts("  The daemon does not know this failure");
    }
    if (failures->len == TRIAGE_MAX_FAILURES)
        printf("\nOnly the first %d failures are listed.\n", TRIAGE_MAX_FAILURES);
}

ExitStatus command_explain(int argc, char **argv, GError **error)
{
    gboolean as_json = FALSE, ask_daemon = FALSE;
    g_autofree char *recipe_path = NULL, *project = NULL;
    const GOptionEntry options[] = {
        {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &recipe_path, "Use this recipe's triage rules too", "FILE"},
        {"daemon", 0, 0, G_OPTION_ARG_NONE, &ask_daemon,
         "Say where the daemon has seen each, and what fixed it", NULL},
        {"project", 0, 0, G_OPTION_ARG_STRING, &project, "As --daemon, with the triage rules of this project",
         "NAME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the failures as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {"LOG|-", "Finds the failures in a log or a pasted bug report, root cause first.", 1,
                         1, options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autoptr(Recipe) recipe = recipe_path ? read_recipe(recipe_path, error) : NULL;
    if (recipe_path && !recipe)
        return EXIT_USAGE;
    if (project && !recipe && !fetch_recipe(project, &recipe, error))
        return EXIT_UNKNOWN;

    g_autoptr(Explainer) explainer = explainer_new(recipe ? recipe->triage : NULL);
    if (ask_daemon && !project && !recipe && !add_projects(explainer, error))
        return EXIT_UNKNOWN;
    if (!read_log(argv[1], explainer, error))
        return EXIT_USAGE;
    const char *recognised;
    g_autoptr(GPtrArray) failures = explainer_finish(explainer, has_signature, NULL, &recognised);
    g_autoptr(json_t) explained = encode_list(failures, (Encoder)failure_to_json);
    if ((ask_daemon || project) && !add_histories(explained, error))
        return EXIT_UNKNOWN;
    if (as_json) {
        g_autoptr(json_t) json = json_pack("{sO}", "failures", explained);
        cli_print_json(json);
    } else {
        if (recognised)
            print_coloured(NULL, "Read with the triage rules of the project %s.\n\n", recognised);
        print_failures(failures, explained);
    }
    return EXIT_PASSED;
}
