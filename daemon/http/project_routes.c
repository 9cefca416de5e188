#include "daemon/forge/api_host.h"
#include "daemon/http/edit_conflict.h"
#include "daemon/http/project_json.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/change_project.h"
#include "runners/checkout/credentials_change.h"
#include "runners/checkout/url.h"
#include "runners/system/clock.h"

static const BodyField CREDENTIAL_FIELDS[] = {
    {"username", JSON_STRING, FALSE},    {"password", JSON_STRING, FALSE},
    {"ssh_key", JSON_STRING, FALSE},     {"ssh_passphrase", JSON_STRING, FALSE},
    {"known_hosts", JSON_STRING, FALSE}, {0},
};

static gboolean take_recipe(Project *project, const char *text, GError **error)
{
    g_autoptr(Recipe) recipe = text ? recipe_parse("recipe", text, strlen(text), error) : NULL;
    g_free(project->recipe);
    project->recipe = g_strdup(text);
    return recipe || !text;
}

static gboolean take_recipe_file(Project *project, const char *path, GError **error)
{
    g_free(project->recipe_file);
    project->recipe_file = path ? recipe_file_parse(path, "recipe_file", error) : NULL;
    return project->recipe_file || !path;
}

/* A NULL name means the remote's default branch. FORBIDDEN matches what git does not allow in a branch's
 * name. */
static gboolean take_default_branch(Project *project, const char *name, GError **error)
{
    static const char FORBIDDEN[] =
        "^(HEAD|@|)$|^(refs/|[-/])|[[:cntrl:] ~^:?*[\\\\]|(^|/)\\.|\\.\\.|//|@\\{|[./]$|\\.lock(/|$)";
    g_free(project->default_branch);
    project->default_branch = g_strdup(name);
    return !name || !g_regex_match_simple(FORBIDDEN, name, 0, 0) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "\"default_branch\" must be the name of a branch, such as \"main\", without "
                       "refs/heads/; null follows the remote's HEAD");
}

/* Takes ownership of the text, which may be NULL. */
static void add_warning(json_t *warnings, char *text)
{
    if (text)
        json_array_append_new(warnings, encode_text(text));
    g_free(text);
}

/* The address and the credentials change together, since credentials belong to a host and an address may hold
 * a login. `url` and `changes` may each be NULL. */
static gboolean take_address_and_credentials(Project *project, const char *url, const json_t *changes,
                                             json_t *warnings, GError **error)
{
    if (!url && !changes)
        return TRUE;
    if (json_is_object(changes) && !request_check_fields(changes, CREDENTIAL_FIELDS, error))
        return FALSE;
    g_autoptr(Credentials) before = project->credentials;
    g_autofree char *old_url = project->url;
    CredentialsChange change = {before, old_url, url ? url : old_url, changes};
    char *warning = NULL;
    project->credentials = credentials_change(&change, &warning);
    project->url = checkout_public_url(change.new_url);
    add_warning(warnings, warning);

    g_autoptr(json_t) was = credentials_to_json(before), is = credentials_to_json(project->credentials);
    if (!json_equal(was, is))
        project->credentials_changed_at = project->credentials ? clock_now() : 0;
    if (g_strcmp0(old_url, project->url) != 0)
        g_clear_pointer(&project->remote_head, g_free);
    return TRUE;
}

static gboolean check_forge(const Request *request, const Forge *before, const json_t *changes,
                            GError **error)
{
    static const BodyField FIELDS[] = {{"type", JSON_STRING, FALSE},
                                       {"secret", JSON_STRING, FALSE},
                                       {"api_url", JSON_STRING, FALSE},
                                       {"repo", JSON_STRING, FALSE},
                                       {"token", JSON_STRING, FALSE},
                                       {"branches", JSON_ARRAY, FALSE},
                                       {"tags", JSON_ARRAY, FALSE},
                                       {"poll", JSON_INTEGER, FALSE},
                                       {"context", JSON_STRING, FALSE},
                                       {"comments", JSON_TRUE, FALSE},
                                       {0}};
    /* api_url decides where requests and the token go, so only an admin of the whole daemon may change it. */
    const char *api_url = peek_text(changes, "api_url");
    gboolean redirects =
        json_object_get(changes, "api_url") && g_strcmp0(api_url, before ? before->api_url : NULL) != 0;
    return request_check_fields(changes, FIELDS, error) &&
           (!redirects || request_allow(request, SCOPE_ADMIN, 0, error));
}

/* `asked` is NULL if the request does not mention the forge. The forge must then still follow a change of the
 * project's address. */
static gboolean take_forge(const Request *request, Project *project, const char *old_url, json_t *asked,
                           json_t *warnings, GError **error)
{
    if (!asked && !project->forge)
        return TRUE;
    g_autoptr(Forge) before = g_steal_pointer(&project->forge);
    if (json_is_null(asked))
        return TRUE;
    g_autoptr(json_t) changes = asked ? json_copy(asked) : json_object();
    if (!check_forge(request, before, changes, error))
        return FALSE;
    if (before)
        add_warning(warnings, api_host_follow(before, old_url, project->url, changes));
    project->forge = forge_change(before, changes, project->url, error);
    gboolean touches_posting = json_object_get(asked, "token") || json_object_get(asked, "repo");
    if (touches_posting && project->forge && project->forge->token && !project->forge->repo)
        add_warning(
            warnings,
            g_strdup(
                "The access token was saved with no repository (OWNER/NAME), and posts nothing without one"));
    return project->forge != NULL;
}

/* `warnings` may be NULL. */
static gboolean reply_project(Request *request, unsigned status, const Project *project, json_t *warnings)
{
    json_t *json = project_to_json(project), *forge = json_object_get(json, "forge");
    const char *site = request->shared->config->public_url;
    if (project->forge && site)
        json_object_set_new(forge, "hook_url", json_pack("s+", site, peek_text(forge, "hook")));
    if (warnings)
        json_object_set(json, "warnings", warnings);
    return reply_json(request, status, json);
}

/* A relative path is made absolute, since the daemon may be started in another folder next time. Returns NULL
 * for NULL. The caller frees the result. */
static char *resolve_address(const char *typed)
{
    g_autoptr(RepoUrl) url = typed && !strstr(typed, "://") ? repo_url_parse(typed, NULL) : NULL;
    return g_strdup(url && url->transport == TRANSPORT_PATH && *typed != '/' ? url->text : typed);
}

/* Applies the body's fields to the project, and saves it. Adds a warning for each credential or token that
 * the change dropped. */
static gboolean save(Request *request, Project *project, const json_t *body, json_t *warnings, GError **error)
{
    g_autofree char *url = resolve_address(peek_text(body, "url"));
    /* A URL can name any repository that the daemon can read, so only an admin of the whole daemon may set
     * it. */
    if (url && (!request_allow(request, SCOPE_ADMIN, 0, error) || !checkout_check_url(url, error)))
        return FALSE;
    g_autofree char *old_url = project->url ? checkout_public_url(project->url) : NULL;
    if (json_object_get(body, "public"))
        project->public = decode_boolean(body, "public");
    if (json_is_boolean(json_object_get(body, "auto_bisect")))
        project->auto_bisect = decode_boolean(body, "auto_bisect");
    return (!json_object_get(body, "recipe") || take_recipe(project, peek_text(body, "recipe"), error)) &&
           (!json_object_get(body, "recipe_file") ||
            take_recipe_file(project, peek_text(body, "recipe_file"), error)) &&
           (!json_object_get(body, "default_branch") ||
            take_default_branch(project, peek_text(body, "default_branch"), error)) &&
           take_address_and_credentials(project, url, json_object_get(body, "credentials"), warnings,
                                        error) &&
           take_forge(request, project, old_url, json_object_get(body, "forge"), warnings, error) &&
           (project->id ? project_change(request->store, project, error)
                        : store_save_project(request->store, project, error));
}

/* The fields that adding a project and changing a project have in common. */
#define SETTING_FIELDS                                                                                 \
    {"recipe", JSON_STRING, FALSE}, {"public", JSON_TRUE, FALSE}, {"credentials", JSON_OBJECT, FALSE}, \
        {"auto_bisect", JSON_TRUE, FALSE}, {"recipe_file", JSON_STRING, FALSE},                        \
        {"forge", JSON_OBJECT, FALSE},                                                                 \
    {                                                                                                  \
        "default_branch", JSON_STRING, FALSE                                                           \
    }

static gboolean add_project(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {
        {"name", JSON_STRING, TRUE}, {"url", JSON_STRING, TRUE}, SETTING_FIELDS, {0}};
    g_autoptr(json_t) body =
        request_allow(request, SCOPE_ADMIN, 0, error) ? request_object(request, FIELDS, error) : NULL;
    if (!body || !request_check_name(peek_text(body, "name"), error))
        return FALSE;
    g_autoptr(Project) project = g_new0(Project, 1);
    project->name = decode_text(body, "name");
    project->auto_bisect = TRUE;
    g_autoptr(json_t) warnings = json_array();
    return save(request, project, body, warnings, error) &&
           reply_project(request, MHD_HTTP_CREATED, project, NULL);
}

static gboolean change_project(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {
        {"url", JSON_STRING, FALSE}, SETTING_FIELDS, {"expected", JSON_OBJECT, FALSE}, {0}};
    /* The project is read and saved whole, so two changes at once would undo each other. */
    static GMutex changing;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&changing);
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    g_autoptr(json_t) body = project ? request_object(request, FIELDS, error) : NULL;
    if (!body)
        return FALSE;
    g_autoptr(json_t) current = project_to_json(project), warnings = json_array();
    return edit_conflict_check(json_object_get(body, "expected"), current, error) &&
           save(request, project, body, warnings, error) &&
           reply_project(request, MHD_HTTP_OK, project, warnings);
}

static gboolean remove_project(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    if (!project || !project_remove(request->store, project->id, error))
        return FALSE;
    Janitor *janitor = scheduler_janitor(request->shared->scheduler);
    g_autofree char *mirrors = project_mirrors(request->shared->config->home, project->id);
    janitor_remove_folder(janitor, mirrors);
    g_autofree char *cache = project_cache(request->shared->config->home, project->id, NULL);
    janitor_remove_folder(janitor, cache);
    janitor_sweep(janitor);
    return reply_nothing(request);
}

static gboolean show_project(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_READ, error);
    return project && reply_project(request, MHD_HTTP_OK, project, NULL);
}

static gboolean list_projects(Request *request, GError **error)
{
    Page page;
    g_autoptr(GPtrArray) projects =
        request_page(request, &page, error)
            ? store_list_projects(request->store, request->visibility, &page, error)
            : NULL;
    return projects && reply_page(request, projects, &page, (Encoder)project_to_json);
}

const Route PROJECT_ROUTES[] = {
    {"GET", API "/projects", list_projects, ACCESS_PUBLIC, "limit cursor", 0},
    {"POST", API "/projects", add_project, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/projects/*", show_project, ACCESS_PUBLIC, NULL, 0},
    {"PATCH", API "/projects/*", change_project, ACCESS_TOKEN, NULL, 0},
    {"DELETE", API "/projects/*", remove_project, ACCESS_TOKEN, NULL, 0},
    {0},
};
