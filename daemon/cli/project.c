/* heddle project */
#include "daemon/cli/client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/listing.h"
#include "daemon/cli/subject.h"

#define DEFAULT_BRANCH_OPTION(name)                                                                         \
    {                                                                                                       \
        "default-branch", 0, 0, G_OPTION_ARG_STRING, name, "Its default branch; HEAD follows the remote's", \
            "NAME"                                                                                          \
    }

/* As the API takes it. No branch can be named HEAD. */
static json_t *encode_default_branch(const char *name)
{
    return encode_text(g_strcmp0(name, "HEAD") == 0 ? NULL : name);
}

static gboolean list(int argc, char **argv, GError **error)
{
    Listing listing = {"projects", "Lists the daemon's projects.",
                       (const char *[]){"name", "public", "url", NULL}};
    return listing_command(&listing, argc, argv, error);
}

/* Secrets come from files, since every user of the machine can read a command line. */
static gboolean add_credential(json_t *credentials, const char *key, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (!path)
        return TRUE;
    if (!g_file_get_contents(path, &text, NULL, &problem))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "%s", problem->message);
    if (g_str_equal(key, "password"))
        text[strcspn(text, "\r\n")] = '\0';
    json_object_set_new(credentials, key, encode_text(text));
    return TRUE;
}

static gboolean add(int argc, char **argv, GError **error)
{
    g_autofree char *recipe_file = NULL, *username = NULL, *password = NULL, *ssh_key = NULL,
                    *known_hosts = NULL, *default_branch = NULL;
    gboolean public = FALSE, json = FALSE;
    const GOptionEntry options[] = {
        {"public", 0, 0, G_OPTION_ARG_NONE, &public, "Let anyone read its builds", NULL},
        {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &recipe_file, "Use this recipe in place of the repository's",
         "FILE"},
        DEFAULT_BRANCH_OPTION(&default_branch),
        {"username", 0, 0, G_OPTION_ARG_STRING, &username, "For HTTPS", "NAME"},
        {"password-file", 0, 0, G_OPTION_ARG_FILENAME, &password, "The password or access token, for HTTPS",
         "FILE"},
        {"ssh-key", 0, 0, G_OPTION_ARG_FILENAME, &ssh_key, "A private key, for SSH", "FILE"},
        {"known-hosts", 0, 0, G_OPTION_ARG_FILENAME, &known_hosts, "The server's keys, for SSH", "FILE"},
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"NAME PATH|URL", "Registers a repository with the daemon.", 2, 2, options}, &argc,
                   &argv, error))
        return FALSE;
    g_autofree char *recipe = recipe_file ? subject_read_recipe(recipe_file, error) : NULL;
    g_autoptr(json_t) credentials = json_pack("{ss*}", "username", username);
    if ((recipe_file && !recipe) || !add_credential(credentials, "password", password, error) ||
        !add_credential(credentials, "ssh_key", ssh_key, error) ||
        !add_credential(credentials, "known_hosts", known_hosts, error))
        return FALSE;

    g_autofree char *url = subject_locate(argv[2]);
    g_autoptr(json_t) body = json_pack("{so so so sb sO*}", "name", encode_text(argv[1]), "url",
                                       encode_text(url), "recipe", encode_text(recipe), "public", public,
                                       "credentials", json_object_size(credentials) ? credentials : NULL);
    if (default_branch)
        json_object_set_new(body, "default_branch", encode_default_branch(default_branch));
    g_autoptr(json_t) project = client_call("POST", body, error, "projects");
    if (project && json)
        cli_print_json(project);
    else if (project)
        print_coloured(NULL, "Added %s. `heddle trigger %s --wait` builds it.\n", argv[1], argv[1]);
    return project != NULL;
}

static gboolean set(int argc, char **argv, GError **error)
{
    g_autofree char *default_branch = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {DEFAULT_BRANCH_OPTION(&default_branch), JSON_OPTION(&json), {0}};
    if (!cli_parse(&(Usage){"NAME", "Changes a project's settings.", 1, 1, options}, &argc, &argv, error))
        return FALSE;
    if (!default_branch)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "nothing to change; give --default-branch NAME");
    g_autoptr(json_t) body = json_pack("{so}", "default_branch", encode_default_branch(default_branch));
    g_autofree char *name = client_escape(argv[1]);
    g_autoptr(json_t) project = client_call("PATCH", body, error, "projects/%s", name);
    if (project && json)
        cli_print_json(project);
    else if (project)
        print_coloured(NULL, "The default branch of %s is now %s.\n", argv[1],
                       decode_boolean(project, "default_branch_is_set") ? default_branch : "the remote's");
    return project != NULL;
}

static gboolean forget(int argc, char **argv, GError **error)
{
    Usage usage = {"NAME", "Deletes a project, with all its builds, logs and tokens.", 1, 1, NULL};
    return cli_parse(&usage, &argc, &argv, error) && client_delete("projects", argv[1], error);
}

ExitStatus command_project(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List the projects"},
        {"add", add, "Register a repository"},
        {"set", set, "Change a project's default branch"},
        {"remove", forget, "Delete a project with its builds"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
