#include "daemon/scheduler/terms.h"

#include "daemon/store/secrets.h"
#include "runners/job/cache_scope.h"
#include "runners/job/secrets.h"
#include "runners/toolchain/platform.h"

PrepareRequest terms_request(const Config *config, const Project *project, const Order *order,
                             gboolean interactive)
{
    /* A forge also serves the commits of pull requests, so that a commit can be fetched does not say whose it
     * is. */
    gboolean pushed = order->event && !g_str_equal(order->event, "pull_request");
    return (PrepareRequest){
        .checkout = {.url = project->url,
                     .ref = order->ref,
                     .working_tree = order->working_tree,
                     .credentials = project->credentials,
                     .interactive = interactive,
                     .from_fork = order->from_fork,
                     .owner_unknown = !interactive && !pushed,
                     .last_head = project->remote_head,
                     .hidden = config->home,
                     .silence_seconds = config->git_silence},
        .toolchains = config_toolchains(config),
        .subdirectory = order->subdirectory,
        .recipe = order->recipe ? order->recipe : project->recipe,
        .recipe_name = order->recipe_name,
        .lock = order->lock,
        .tier = order->tier,
        .event = order->event,
        .limited_by = order->from_fork && !project->recipe ? order->base : NULL,
        .only = order->only,
        .cells = order->cells,
        .other_cpu_has_nodes = pools_building_on(config->pools, platform_other()->cpu) != 0,
    };
}

static gint64 pick_limit(gint64 asked, gint64 operators, gboolean interactive)
{
    return asked > 0 && (interactive || asked < operators) ? asked : operators;
}

Job terms_job(const Config *config, const Prepared *prepared, gboolean interactive)
{
    gint64 most_memory = pick_limit(prepared->memory_ceiling, config->memory_limit, FALSE);
    gint64 most_time = pick_limit(prepared->time_ceiling, config->time_limit, FALSE);
    return (Job){
        .recipe = prepared->recipe_text,
        .inventory = prepared->inventory,
        .source = prepared->source,
        .untrusted = prepared->untrusted,
        .sandbox = config_sandbox(config),
        .limits = {pick_limit(prepared->recipe->memory_limit, most_memory, interactive),
                   pick_limit(prepared->recipe->time_limit, most_time, interactive), config->log_limit,
                   config->process_limit},
    };
}

char *terms_mirrors(const Config *config, const Project *project, const Order *order, gboolean interactive)
{
    g_autofree char *own = project_mirrors(config->home, interactive ? 0 : project->id);
    return g_build_filename(own, order->from_fork ? FORK_MIRRORS : NULL, NULL);
}

char *terms_default_ref(const Project *project, const Order *order)
{
    return !order->ref && project->default_branch ? g_strconcat(BRANCH_PREFIX, project->default_branch, NULL)
                                                  : NULL;
}

/* A result may hold what the repository at an earlier address had, or a folder that steps no longer see. The
 * time tells a project from one that had its id before a backup was restored. */
static char *describe_project(const Config *config, const Project *project, const Source *source)
{
    g_autoptr(json_t) json = json_pack("[I o o]", (json_int_t)project->created_at, encode_text(source->url),
                                       encode_strv(config_sandbox(config).mounts));
    return encode_document(json);
}

/* What `fetch` gets, it gets with the machine's own network, which a fork does not have. */
static gboolean has_private_inputs(const Prepared *prepared)
{
    g_auto(GStrv) secrets = recipe_secrets(prepared->recipe, NULL);
    return prepared->has_private_files || prepared->recipe->fetch || *secrets;
}

CacheTerms terms_cache(const Config *config, const Project *project, const Order *order,
                       const Prepared *prepared, const char *ref, gboolean interactive)
{
    g_autofree char *description = describe_project(config, project, prepared->source);
    ScopeFacts facts = {
        .interactive = interactive,
        .project = description,
        .default_branch = project_default_branch(project),
        .base = order->base,
        .head = order->head,
        .ref = ref,
        .commit = prepared->source->commit,
        .commit_was_given = order->commit != NULL,
        .ref_ancestry = prepared->ref_ancestry,
        .pull_request_event = g_strcmp0(order->event, "pull_request") == 0,
        .untrusted = prepared->untrusted,
        .private_inputs = has_private_inputs(prepared),
    };
    gboolean scheduled = g_strcmp0(order->event, "schedule") == 0, writes = FALSE;
    GStrv scopes = cache_scopes_choose(&facts, &writes);
    return (CacheTerms){
        .scopes = scopes,
        .writes = writes,
        .folder = project_cache(config->home, interactive ? 0 : project->id, project->url),
        .size = config->cache ? config->cache_size : 0,
        .reuse_compiles = !order->rerun_of,
        .reuse_cells = config->cache_cells && !order->rerun_of && !scheduled,
    };
}

GStrv terms_secrets(Store *store, gint64 project, const Prepared *prepared, gboolean interactive,
                    GError **error)
{
    g_auto(GStrv) names = recipe_secrets(prepared->recipe, NULL);
    if (prepared->untrusted || !*names)
        return g_new0(char *, 1);
    return interactive ? secrets_from_environment(names) : store_find_secrets(store, project, names, error);
}
