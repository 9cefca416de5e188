#include "runners/backend/remote/localize.h"
#include "runners/sandbox/sandbox_check.h"

#include "matrix/gpu/allocate.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/plan.h"
#include "runners/backend/remote/archive.h"
#include "runners/gpu/card_query.h"
#include "runners/image/image_store.h"
#include "runners/job/cache/cache_folder.h"
#include "runners/job/card_requirements.h"
#include "runners/job/job_log.h"
#include "runners/job/workspace.h"
#include "runners/toolchain/toolchains.h"

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static Recipe *read_recipe(const Job *job, GError **error)
{
    return recipe_parse_for_cell(job->recipe, job->axes, error);
}

static gboolean resolve_toolchain(const Submission *submission, const Recipe *recipe,
                                  const ImageSettings *images, const char *folder, gboolean install,
                                  GError **error)
{
    Job *job = submission->job;
    ToolchainSettings settings = {.folder = folder,
                                  .conda_channel = submission->conda_channel,
                                  .nvidia_mirror = submission->nvidia_mirror,
                                  .install = install,
                                  .sandbox = job->sandbox,
                                  .images = *images};
    Inventory *inventory = toolchains_resolve(&settings, recipe, submission->lock, job->axes, error);
    if (!inventory)
        return FALSE;
    inventory_free(job->inventory);
    job->inventory = inventory;
    g_autoptr(Cell) cell = plan_cell(recipe, inventory, job->axes);
    return cell->outcome.state != CELL_ERROR ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "it lacks the cell's toolchain: %s",
                       cell->outcome.reason);
}

static gboolean find_toolchain(const Submission *submission, const JobDir *job_dir, GError **error)
{
    const char *shared = submission->pool->toolchains;
    g_autofree char *own = g_build_filename(job_dir->home, "toolchains", NULL);
    g_autoptr(Recipe) recipe = read_recipe(submission->job, error);
    if (!recipe)
        return FALSE;
    g_auto(ImageSettings) images = image_settings_from_json(submission->images);
    g_autofree char *own_images = g_build_filename(job_dir->home, "images", NULL);
    /* Where the daemon's store is on a shared file system, its image and `setup` serve as they are. */
    const Image *planned = submission->job->inventory->image;
    g_autoptr(KeptImage) in_reach = planned && planned->root ? image_store_hold(planned->root) : NULL;
    if (!in_reach)
        images.folder = own_images;
    if ((shared && resolve_toolchain(submission, recipe, &images, shared, FALSE, NULL)) ||
        resolve_toolchain(submission, recipe, &images, own, FALSE, submission->install ? NULL : error))
        return TRUE;
    if (!submission->install)
        return FALSE;
    g_autofree char *note = g_strconcat("installing the cell's toolchain in ", own, NULL);
    job_log_append_note(job_dir->log, note);
    return resolve_toolchain(submission, recipe, &images, own, TRUE, error);
}

static void share_cache(Job *job, const char *cache, const char *name, const char *log)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *caches = job_dir_open_shared_cache(cache, &error);
    if (!caches) {
        g_autofree char *note =
            g_strconcat("the node uses its own cache, and not the pool's: ", error->message, NULL);
        job_log_append_note(log, note);
        return;
    }
    cache_folder_prune_all(caches);
    job->cache.node_folder = job->cache.folder;
    job->cache.folder = g_build_filename(caches, name, NULL);
}

static void move_cache(Job *job, const Pool *pool, const JobDir *job_dir)
{
    /* The folder's name alone could also belong to another daemon's project. */
    g_autofree char *project = g_strjoin("\n", job->cache.folder, job->source->url, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project, -1);
    g_autofree char *caches = g_build_filename(job_dir->home, "cache", NULL);
    g_autofree char *folder = g_strdup_printf("%s/%.32s", caches, hash);
    cache_folder_prune_all(caches);
    replace(&job->cache.folder, folder);
    if (pool->cache && job->cache.size && job->kind != JOB_GPU_TEST)
        share_cache(job, pool->cache, strrchr(folder, '/') + 1, job_dir->log);
    /* A pass that is cached on this node may have been replaced by a newer result on another node. */
    job->cache.reuse_cells = FALSE;
}

gboolean localize_job(const Submission *submission, const JobDir *job_dir, GError **error)
{
    Job *job = submission->job;
    replace(&job->seed, job_dir->seed);
    replace(&job->workspace, job_dir->workspace);
    replace(&job->log, job_dir->log);
    replace(&job->artifacts, job_dir->artifacts);
    replace(&job->sandbox.hidden, job_dir->home);
    replace(&job->gpu.home, job_dir->home);
    move_cache(job, submission->pool, job_dir);
    return (!job->sandbox.enabled || sandbox_check(error)) && workspace_make_folder(job_dir->seed, error) &&
           archive_unpack(job_dir->archive, job->kind == JOB_GPU_TEST ? job_dir->workspace : job_dir->seed,
                          error) &&
           find_toolchain(submission, job_dir, error);
}

GpuInventory *localize_find_cards(const JobDir *job_dir, const char *granted)
{
    g_auto(GStrv) names = g_strsplit(granted ? granted : "", ",", -1);
    g_autoptr(json_t) answer = card_query_run();
    GpuInventory *gpu_inventory = card_query_read(answer, job_dir->home, names);
    for (guint i = gpu_inventory->cards->len; i-- > 0;)
        if (((const Card *)gpu_inventory->cards->pdata[i])->forbidden)
            g_ptr_array_remove_index(gpu_inventory->cards, i);
    return gpu_inventory;
}

static gboolean check_card(const Pool *pool, const Card *card, GError **error)
{
    g_autofree char *title = card_title(card);
    if (card->quarantine)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s is in quarantine (%s)", title,
                           card->quarantine);
    if (card->fault)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s cannot be used: %s", title, card->fault);
    if (card->sm != pool->card.sm)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "%s is sm_%d, not sm_%d; correct the pool's gpu.sm or gpu.gres", title, card->sm,
                           pool->card.sm);
    return TRUE;
}

gboolean localize_check_cards(const Submission *submission, const GpuInventory *gpu_inventory, GError **error)
{
    if (gpu_inventory->problem)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", gpu_inventory->problem);
    if ((int)gpu_inventory->cards->len < submission->cards)
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "the job needs %d of its cards, and the driver knows %u of those that were granted",
            submission->cards, gpu_inventory->cards->len);
    EACH (const Card, card, gpu_inventory->cards)
        if (!check_card(submission->pool, card, error))
            return FALSE;
    return TRUE;
}

gboolean localize_cards(const Submission *submission, const GpuInventory *gpu_inventory, char **skip_reason,
                        GError **error)
{
    Job *job = submission->job;
    g_autoptr(Recipe) recipe =
        localize_check_cards(submission, gpu_inventory, error) ? read_recipe(job, error) : NULL;
    if (!recipe)
        return FALSE;
    g_auto(JobResult) built;
    job_result_from_json(&built, job->gpu.built);
    g_autoptr(GpuRequirements) requirements = card_requirements_new(job, recipe, built.manifest);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GpuAllocation) allocation = gpu_allocate(requirements, gpu_inventory, taken);
    if (allocation.kind == ALLOCATION_NEVER)
        *skip_reason = g_steal_pointer(&allocation.reason);
    else if (allocation.kind != ALLOCATION_GRANTED)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", allocation.reason);
    g_strfreev(job->gpu.cards);
    job->gpu.cards = g_steal_pointer(&allocation.cards);
    return TRUE;
}
