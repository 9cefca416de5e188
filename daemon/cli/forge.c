/* heddle forge, heddle approve */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/list_command.h"
#include "daemon/cli/secret_input.h"
#include "daemon/store/tokens.h"

/* Changes the project's forge, or only reads the project if `forge` is NULL. Takes ownership of `forge`. */
static json_t *call_project(const char *name, json_t *forge, GError **error)
{
    g_autofree char *escaped = api_client_escape(name);
    g_autoptr(json_t) body = forge ? json_pack("{so}", "forge", forge) : NULL;
    return api_client_call(body ? "PATCH" : "GET", body, error, "projects/%s", escaped);
}

static void print_filter(const json_t *forge, const char *key, const char *label)
{
    g_auto(GStrv) patterns = decode_strv(forge, key);
    g_autofree char *joined = g_strjoinv(", ", patterns);
    print_coloured(NULL, "%-10s%s\n", label,
                   *joined                                      ? joined
                   : json_is_array(json_object_get(forge, key)) ? "none"
                                                                : "all");
}

static void print_forge(const json_t *project)
{
    const json_t *forge = json_object_get(project, "forge");
    if (!json_is_object(forge)) {
        print_coloured(NULL, "It has no forge; see `heddle forge set --help`.\n");
        return;
    }
    g_autofree char *daemon = api_client_url(NULL);
    const char *public_url = peek_text(forge, "hook_url");
    print_coloured(NULL, "Forge     %s\nWebhook   %s%s%s\n", peek_text(forge, "type"),
                   public_url ? public_url : daemon, public_url ? "" : peek_text(forge, "hook"),
                   decode_boolean(forge, "has_secret") ? "" : " (closed, since there is no secret)");
    if (peek_text(forge, "repo") && decode_boolean(forge, "has_token"))
        print_coloured(NULL, "Statuses  to %s at %s\nContext   %s\n", peek_text(forge, "repo"),
                       peek_text(forge, "api_url"), peek_text(forge, "context"));
    else
        print_coloured(NULL, "Statuses  none, without --repo and --token-file\n");
    if (peek_text(forge, "repo") && decode_boolean(forge, "has_token"))
        print_coloured(NULL, "Comments  %s\n",
                       decode_boolean(forge, "comments") ? "on pull requests" : "none");
    print_filter(forge, "branches", "Branches");
    print_filter(forge, "tags", "Tags");
    if (decode_integer(forge, "poll"))
        print_coloured(NULL, "Polling   every %" G_GINT64_FORMAT " s\n", decode_integer(forge, "poll"));
}

static void print_poll_state(const json_t *poll_state)
{
    size_t i;
    const json_t *schedule;
    json_array_foreach (json_object_get(poll_state, "schedules"), i, schedule)
        print_coloured(NULL, "Schedule  %s, \"%s\", next: %s\n", peek_text(schedule, "tier"),
                       peek_text(schedule, "cron"),
                       peek_text(schedule, "due_at") ? peek_text(schedule, "due_at") : "never");
    if (peek_text(poll_state, "error"))
        print_coloured(COLOUR_BAD, "The last look at the repository failed: %s\n",
                       peek_text(poll_state, "error"));
}

static gboolean show(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    Usage usage = {"PROJECT", "Shows a project's webhook address, filters, polling and schedules.", 1, 1,
                   (const GOptionEntry[]){JSON_OPTION(&json), {0}}};
    g_autoptr(json_t) project =
        cli_parse(&usage, &argc, &argv, error) ? call_project(argv[1], NULL, error) : NULL;
    g_autoptr(json_t) poll_state =
        project ? api_client_call("GET", NULL, error, "projects/%s/watch", peek_text(project, "name")) : NULL;
    if (poll_state && json) {
        json_object_set(poll_state, "forge", json_object_get(project, "forge"));
        cli_print_json(poll_state);
    } else if (poll_state) {
        print_forge(project);
        print_poll_state(poll_state);
    }
    return poll_state != NULL;
}

static gboolean add_from_file(json_t *forge, const char *key, const char *path, GError **error)
{
    g_autofree char *what = g_strconcat("the ", key, NULL);
    g_autofree char *text = path ? secret_input_read(path, what, error) : NULL;
    if (text)
        json_object_set_new(forge, key, encode_text(text));
    return text || !path;
}

static void add_patterns(json_t *forge, const char *key, const char *list)
{
    g_auto(GStrv) patterns = list ? g_regex_split_simple("\\s*,\\s*", list, 0, 0) : NULL;
    if (patterns)
        json_object_set_new(forge, key, encode_strv(patterns));
}

/* If the forge has no secret and none is given, a new secret is generated and shown only this once. */
static gboolean save(const char *name, json_t *forge, GError **error)
{
    g_autoptr(json_t) before = call_project(name, NULL, error);
    if (!before)
        return FALSE;
    g_autofree char *secret = NULL;
    if (!json_object_get(forge, "secret") && !decode_boolean(json_object_get(before, "forge"), "has_secret"))
        json_object_set_new(forge, "secret", json_string(secret = token_make_secret()));
    g_autoptr(json_t) project = call_project(name, json_incref(forge), error);
    cli_print_warnings(project);
    if (project)
        print_forge(project);
    if (project && secret)
        print_coloured(NULL, "Secret    %s\n\nGive the webhook this secret; it is not shown again.\n",
                       secret);
    return project != NULL;
}

static gboolean set(int argc, char **argv, GError **error)
{
    g_autofree char *type = NULL, *repo = NULL, *api_url = NULL, *secret = NULL, *token = NULL,
                    *branches = NULL, *tags = NULL, *context = NULL, *comments = NULL;
    int poll = G_MININT;
    const GOptionEntry options[] = {
        {"type", 0, 0, G_OPTION_ARG_STRING, &type, "github, gitlab, gitea, forgejo or generic", "TYPE"},
        {"secret-file", 0, 0, G_OPTION_ARG_FILENAME, &secret, "The webhook's secret; by default a new one",
         "FILE"},
        {"repo", 0, 0, G_OPTION_ARG_STRING, &repo, "Where statuses go", "OWNER/NAME"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &token, "An access token that may write them", "FILE"},
        {"api-url", 0, 0, G_OPTION_ARG_STRING, &api_url, "The forge's API; by default, on the project's host",
         "URL"},
        {"context", 0, 0, G_OPTION_ARG_STRING, &context, "The name of its statuses; by default heddle",
         "NAME"},
        {"comments", 0, 0, G_OPTION_ARG_STRING, &comments,
         "Whether to comment on pull requests; by default yes", "yes|no"},
        {"branches", 0, 0, G_OPTION_ARG_STRING, &branches, "Build only these, such as 'main,release/*'",
         "LIST"},
        {"tags", 0, 0, G_OPTION_ARG_STRING, &tags, "Likewise; '' for none", "LIST"},
        {"poll", 0, 0, G_OPTION_ARG_INT, &poll, "Also look for new commits this often; 0 for never",
         "SECONDS"},
        {0},
    };
    Usage usage = {"PROJECT", "Ties a project to its forge, or changes the settings that are given.", 1, 1,
                   options};
    if (!cli_parse(&usage, &argc, &argv, error))
        return FALSE;
    g_autoptr(json_t) forge =
        json_pack("{ss* ss* ss* ss* so*}", "type", type, "context", context, "repo", repo, "api_url", api_url,
                  "poll", poll == G_MININT ? NULL : json_integer(poll));
    if (comments && !g_str_equal(comments, "yes") && !g_str_equal(comments, "no"))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "--comments must be yes or no");
    if (comments)
        json_object_set_new(forge, "comments", json_boolean(g_str_equal(comments, "yes")));
    add_patterns(forge, "branches", branches);
    add_patterns(forge, "tags", tags);
    return add_from_file(forge, "secret", secret, error) && add_from_file(forge, "token", token, error) &&
           save(argv[1], forge, error);
}

static gboolean remove_action(int argc, char **argv, GError **error)
{
    Usage usage = {"PROJECT", "Stops a project's webhook, polling and statuses.", 1, 1, NULL};
    g_autoptr(json_t) project =
        cli_parse(&usage, &argc, &argv, error) ? call_project(argv[1], json_null(), error) : NULL;
    return project != NULL;
}

static gboolean deliveries(int argc, char **argv, GError **error)
{
    ListCommand command = {
        "deliveries", "Lists what a project has heard of its repository, and what came of it.",
        (const char *[]){"id", "received_at", "via", "event", "ref", "result", "build", "reason", NULL}};
    return list_command_run_in_project(&command, argc, argv, error);
}

static gboolean outbox(int argc, char **argv, GError **error)
{
    ListCommand command = {"outbox", "Lists a project's statuses, comments and notifications, sent or not.",
                           (const char *[]){"id", "commit", "pull_request", "state", "text", "error", NULL}};
    return list_command_run_in_project(&command, argc, argv, error);
}

static gboolean replay(int argc, char **argv, GError **error)
{
    Usage usage = {"PROJECT DELIVERY", "Acts on a delivery again, under today's settings.", 2, 2, NULL};
    if (!cli_parse(&usage, &argc, &argv, error))
        return FALSE;
    g_autofree char *project = api_client_escape(argv[1]), *id = api_client_escape(argv[2]);
    g_autoptr(json_t) again =
        api_client_call("POST", NULL, error, "projects/%s/deliveries/%s/replay", project, id);
    const char *reason = peek_text(again, "reason");
    if (g_strcmp0(peek_text(again, "result"), "started") == 0)
        print_coloured(NULL, "It started build %" G_GINT64_FORMAT "%s%s.\n", decode_integer(again, "build"),
                       reason ? ": " : "", reason ? reason : "");
    else if (again)
        print_coloured(NULL, "It started nothing: %s.\n", reason);
    return again != NULL;
}

static gboolean retry(int argc, char **argv, GError **error)
{
    Usage usage = {"PROJECT MESSAGE", "Tries again, now, to send a message of the outbox.", 2, 2, NULL};
    if (!cli_parse(&usage, &argc, &argv, error))
        return FALSE;
    g_autofree char *project = api_client_escape(argv[1]), *id = api_client_escape(argv[2]);
    g_autoptr(json_t) reply =
        api_client_call("POST", NULL, error, "projects/%s/outbox/%s/retry", project, id);
    if (reply)
        print_coloured(NULL, "It is being sent; `heddle forge outbox %s` will show the answer.\n", argv[1]);
    return reply != NULL;
}

ExitStatus command_forge(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"set", set, "Tie a project to its forge"},
        {"show", show, "Show its webhook address, filters, polling and schedules"},
        {"remove", remove_action, "Untie it"},
        {"deliveries", deliveries, "List what came in, and what came of it"},
        {"replay", replay, "Act on a delivery again"},
        {"outbox", outbox, "List the statuses, comments and notifications that go out"},
        {"retry", retry, "Try again to send one of those"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}

static void print_pull_request(const json_t *pull_request)
{
    const char *title = peek_text(pull_request, "title"), *author = peek_text(pull_request, "author");
    if (title)
        print_coloured(NULL, "It is \"%s\"%s%s.\n", title, author ? ", by " : "", author ? author : "");
    if (peek_text(pull_request, "diff_url"))
        print_coloured(NULL, "Its diff is at %s\n", peek_text(pull_request, "diff_url"));
}

ExitStatus command_approve(int argc, char **argv, GError **error)
{
    Usage usage = {"BUILD", "Lets the build of a fork's pull request run, for that one commit.", 1, 1, NULL};
    if (!cli_parse(&usage, &argc, &argv, error))
        return EXIT_USAGE;
    g_autofree char *id = api_client_escape(argv[1]);
    g_autoptr(json_t) build = api_client_call("POST", NULL, error, "builds/%s/approve", id);
    if (build)
        print_coloured(NULL, "Build %s, of %s at %.7s, is queued.\n", id, peek_text(build, "ref"),
                       peek_text(build, "commit"));
    print_pull_request(json_object_get(build, "pull_request"));
    return EXIT_PASSED;
}
