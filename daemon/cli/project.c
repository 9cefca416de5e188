/* heddle project */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/list_command.h"
#include "daemon/cli/run_args.h"

/* The options that `add` and `set` share. */
typedef struct {
    char *default_branch, *recipe_file, *username, *password_file, *ssh_key_file, *known_hosts_file;
} ProjectOptions;

static void project_options_clear(ProjectOptions *options)
{
    g_free(options->default_branch);
    g_free(options->recipe_file);
    g_free(options->username);
    g_free(options->password_file);
    g_free(options->ssh_key_file);
    g_free(options->known_hosts_file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProjectOptions, project_options_clear)

/* clang-format off */
#define PROJECT_OPTIONS(given)                                                                     \
    {"default-branch", 0, 0, G_OPTION_ARG_STRING, &(given).default_branch,                         \
     "Its default branch; HEAD follows the remote's", "NAME"},                                     \
    {"recipe-file", 0, 0, G_OPTION_ARG_STRING, &(given).recipe_file,                               \
     "Its recipe in the repository; by default " RECIPE_FILE, "PATH"},                             \
    {"username", 0, 0, G_OPTION_ARG_STRING, &(given).username, "For HTTPS", "NAME"},               \
    {"password-file", 0, 0, G_OPTION_ARG_FILENAME, &(given).password_file,                         \
     "The password or access token, for HTTPS", "FILE"},                                           \
    {"ssh-key", 0, 0, G_OPTION_ARG_FILENAME, &(given).ssh_key_file, "A private key, for SSH",      \
     "FILE"},                                                                                      \
    {"known-hosts", 0, 0, G_OPTION_ARG_FILENAME, &(given).known_hosts_file,                        \
     "The server's keys, for SSH", "FILE"}
/* clang-format on */

static gboolean list(int argc, char **argv, GError **error)
{
    ListCommand command = {"projects", "Lists the daemon's projects.",
                           (const char *[]){"name", "public", "url", NULL}};
    return list_command_run(&command, argc, argv, error);
}

/* Secrets come from files, since every user of the machine can read a command line. */
static gboolean add_credential(json_t *credentials, const char *key, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (!path)
        return TRUE;
    if (!*path)
        text = g_strdup("");
    else if (!g_file_get_contents(path, &text, NULL, &problem))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "%s", problem->message);
    if (g_str_equal(key, "password"))
        text[strcspn(text, "\r\n")] = '\0';
    json_object_set_new(credentials, key, encode_text(text));
    return TRUE;
}

static gboolean add_options(json_t *body, const ProjectOptions *given, GError **error)
{
    g_autoptr(json_t) credentials = json_pack("{ss*}", "username", given->username);
    if (!add_credential(credentials, "password", given->password_file, error) ||
        !add_credential(credentials, "ssh_key", given->ssh_key_file, error) ||
        !add_credential(credentials, "known_hosts", given->known_hosts_file, error))
        return FALSE;
    if (json_object_size(credentials) > 0)
        json_object_set(body, "credentials", credentials);
    if (given->recipe_file)
        json_object_set_new(body, "recipe_file", encode_text(given->recipe_file));
    /* No branch can be named HEAD. */
    if (given->default_branch)
        json_object_set_new(
            body, "default_branch",
            encode_text(g_str_equal(given->default_branch, "HEAD") ? NULL : given->default_branch));
    return TRUE;
}

static gboolean add(int argc, char **argv, GError **error)
{
    g_autofree char *recipe_file = NULL;
    g_auto(ProjectOptions) given = {0};
    gboolean public = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"public", 0, 0, G_OPTION_ARG_NONE, &public, "Let anyone read its builds", NULL},
        {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &recipe_file, "Use this recipe in place of the repository's",
         "FILE"},
        PROJECT_OPTIONS(given),
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"NAME PATH|URL", "Registers a repository with the daemon.", 2, 2, options}, &argc,
                   &argv, error))
        return FALSE;
    g_autofree char *recipe = recipe_file ? run_args_read_recipe(recipe_file, error) : NULL;
    if (recipe_file && !recipe)
        return FALSE;

    g_autofree char *url = run_args_resolve_url(argv[2]);
    g_autoptr(json_t) body = json_pack("{so so so sb}", "name", encode_text(argv[1]), "url", encode_text(url),
                                       "recipe", encode_text(recipe), "public", public);
    g_autoptr(json_t) project =
        add_options(body, &given, error) ? api_client_call("POST", body, error, "projects") : NULL;
    if (project && json)
        cli_print_json(project);
    else if (project)
        print_coloured(NULL, "Added %s. `heddle trigger %s --wait` builds it.\n", argv[1], argv[1]);
    return project != NULL;
}

static gboolean set(int argc, char **argv, GError **error)
{
    g_autofree char *typed_url = NULL;
    g_auto(ProjectOptions) given = {0};
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"url", 0, 0, G_OPTION_ARG_FILENAME, &typed_url, "Where the repository is now", "PATH|URL"},
        PROJECT_OPTIONS(given),
        JSON_OPTION(&json),
        {0},
    };
    Usage usage = {"NAME", "Changes the settings that are given. '' removes a credential.", 1, 1, options};
    g_autoptr(json_t) body = json_object();
    if (!cli_parse(&usage, &argc, &argv, error) || !add_options(body, &given, error))
        return FALSE;
    g_autofree char *url = typed_url ? run_args_resolve_url(typed_url) : NULL;
    if (url)
        json_object_set_new(body, "url", encode_text(url));
    if (json_object_size(body) == 0)
        return heddle_fail(
            error, HEDDLE_ERROR_USAGE,
            "nothing to change; give --url, --recipe-file, --default-branch NAME or a credential");
    g_autofree char *name = api_client_escape(argv[1]);
    g_autoptr(json_t) project = api_client_call("PATCH", body, error, "projects/%s", name);
    cli_print_warnings(project);
    if (project && json)
        cli_print_json(project);
    else if (project && given.default_branch)
        print_coloured(NULL, "The default branch of %s is now %s.\n", argv[1],
                       decode_boolean(project, "default_branch_is_set") ? given.default_branch
                                                                        : "the remote's");
    else if (project)
        print_coloured(NULL, "Changed %s.\n", argv[1]);
    return project != NULL;
}

static gboolean remove_action(int argc, char **argv, GError **error)
{
    Usage usage = {"NAME", "Deletes a project, with all its builds, logs and tokens.", 1, 1, NULL};
    return cli_parse(&usage, &argc, &argv, error) && api_client_delete("projects", argv[1], error);
}

ExitStatus command_project(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List the projects"},
        {"add", add, "Register a repository"},
        {"set", set, "Change a project's address, credentials, recipe file or default branch"},
        {"remove", remove_action, "Delete a project with its builds"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
