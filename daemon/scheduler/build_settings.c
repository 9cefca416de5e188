#include "daemon/scheduler/build_settings.h"

#include "daemon/store/secrets.h"
#include "matrix/model/each.h"
#include "runners/job/cache/cache_scope.h"
#include "runners/job/env/secrets.h"
#include "runners/toolchain/platform.h"

PrepareRequest build_settings_prepare_request(const Config *config, const Project *project,
                                              const BuildRequest *build_request, gboolean interactive)
{
    /* A forge also serves the commits of pull requests. So being able to fetch a commit does not show who
     * wrote it. */
    gboolean pushed =
        build_request->event != FORGE_EVENT_OTHER && build_request->event != FORGE_EVENT_PULL_REQUEST;
    g_autofree char *cache = interactive ? NULL : project_cache(config->home, project->id, project->url);
    ToolchainSettings toolchains = config_toolchains(config);
    toolchains.images.access.project = interactive ? NULL : project->name;
    return (PrepareRequest){
        .checkout = {.url = project->url,
                     .ref = build_request->ref,
                     .working_tree = build_request->working_tree,
                     .credentials = project->credentials,
                     .interactive = interactive,
                     .from_fork = build_request->from_fork,
                     .owner_unknown = !interactive && !pushed,
                     .last_head = project->remote_head,
                     .hidden = config->home,
                     .recipe_file =
                         build_request->recipe_file ? build_request->recipe_file : project->recipe_file,
                     .silence_seconds = config->git_silence},
        .toolchains = toolchains,
        .subdirectory = build_request->subdirectory,
        .recipe = build_request->recipe ? build_request->recipe : project->recipe,
        .recipe_name = build_request->recipe_name,
        .lock = build_request->lock,
        .tier = build_request->tier,
        .event = build_request_event_name(build_request),
        .limited_by = build_request->from_fork && !project->recipe ? build_request->base : NULL,
        .only = build_request->only,
        .cells = build_request->cells,
        .other_cpu_has_nodes = pools_building_on(config->pools, platform_other()->cpu) != 0,
        .cache = config->cache ? g_intern_string(cache) : NULL, /* the request only borrows */
        .last_axes = g_intern_string(cache),
        .default_branch = project->default_branch,
        .base = build_request->base,
        .head = build_request->head,
    };
}

static gint64 pick_limit(gint64 asked, gint64 operators, gboolean unbounded)
{
    return asked > 0 && (unbounded || asked < operators) ? asked : operators;
}

Job build_settings_job(const Config *config, const Prepared *prepared, const Axes *axes, gboolean interactive)
{
    g_autoptr(Recipe) own = axes ? recipe_for_cell(prepared->recipe, axes) : NULL;
    const Recipe *asked = own ? own : prepared->recipe;
    g_autoptr(Recipe) own_base =
        axes && prepared->base_recipe ? recipe_for_cell(prepared->base_recipe, axes) : NULL;
    const Recipe *base = own_base ? own_base : prepared->base_recipe;
    gboolean unbounded = interactive && !prepared->untrusted;
    gint64 most_memory = pick_limit(base ? base->memory_limit : 0, config->memory_limit, FALSE);
    gint64 most_time = pick_limit(base ? base->time_limit : 0, config->time_limit, FALSE);
    return (Job){
        .recipe = prepared->recipe_text,
        .inventory = prepared->inventory,
        .source = prepared->source,
        .untrusted = prepared->untrusted,
        .sandbox = config_sandbox(config),
        .limits = {pick_limit(asked->memory_limit, most_memory, unbounded),
                   pick_limit(asked->time_limit, most_time, unbounded), config->log_limit,
                   config->process_limit},
    };
}

char *build_settings_mirrors(const Config *config, const Project *project, const BuildRequest *build_request,
                             gboolean interactive)
{
    g_autofree char *own = project_mirrors(config->home, interactive ? 0 : project->id);
    return g_build_filename(own, build_request->from_fork ? FORK_MIRRORS : NULL, NULL);
}

char *build_settings_default_ref(const Project *project, const BuildRequest *build_request)
{
    return !build_request->ref && project->default_branch
               ? g_strconcat(BRANCH_PREFIX, project->default_branch, NULL)
               : NULL;
}

/* Identifies the project for the cache. A cached result may hold files from the repository's earlier address,
 * or from a folder that steps no longer see, so both are included. The creation time tells the project from
 * another that had the same id before a backup was restored. */
static char *describe_project(const Config *config, const Project *project, const Source *source)
{
    g_autoptr(json_t) json = json_pack("[I o o]", (json_int_t)project->created_at, encode_text(source->url),
                                       encode_strv(config_sandbox(config).mounts));
    return encode_document(json);
}

static gboolean is_private_image(const Image *image)
{
    return image && (image->needs_login || image->setup);
}

/* `fetch` downloads with the machine's own network, which a fork does not have, so its files are private
 * too. The same goes for an image's setup. */
static gboolean has_private_inputs(const Prepared *prepared)
{
    EACH (const Inventory, root, prepared->inventory->in_images)
        if (is_private_image(root->image))
            return TRUE;
    g_auto(GStrv) secrets = recipe_secrets(prepared->recipe, NULL);
    return is_private_image(prepared->inventory->image) || prepared->has_private_files ||
           prepared->recipe->fetch || *secrets;
}

CacheOptions build_settings_cache(const Config *config, const Project *project,
                                  const BuildRequest *build_request, const Prepared *prepared,
                                  const char *ref, gboolean interactive)
{
    g_autofree char *description = describe_project(config, project, prepared->source);
    ScopeFacts facts = {
        .interactive = interactive,
        .project = description,
        .default_branch = project_default_branch(project),
        .base = build_request->base,
        .head = build_request->head,
        .generations = prepared->generations,
        .ref = ref,
        .commit = prepared->source->commit,
        .commit_was_given = build_request->commit != NULL,
        .ref_ancestry = prepared->ref_ancestry,
        .pull_request_event = build_request->event == FORGE_EVENT_PULL_REQUEST,
        .untrusted = prepared->untrusted,
        .private_inputs = has_private_inputs(prepared),
    };
    gboolean scheduled = build_request->event == FORGE_EVENT_SCHEDULE, writes = FALSE;
    GStrv scopes = cache_scopes_choose(&facts, &writes);
    return (CacheOptions){
        .scopes = scopes,
        .writes = writes,
        .folder = project_cache(config->home, interactive ? 0 : project->id, project->url),
        .size = config->cache ? config->cache_size : 0,
        .reuse_compiles = build_request->kind != REQUEST_RERUN,
        .reuse_cells = config->cache_cells && build_request->kind != REQUEST_RERUN && !scheduled,
    };
}

GStrv build_settings_secrets(Store *store, gint64 project, const Prepared *prepared, gboolean interactive,
                             GError **error)
{
    g_auto(GStrv) names = recipe_secrets(prepared->recipe, NULL);
    if (prepared->untrusted || !*names)
        return g_new0(char *, 1);
    return interactive ? secrets_from_environment(names) : store_find_secrets(store, project, names, error);
}
