#include "runners/node/settle.h"
#include "runners/sandbox/check.h"

#include "matrix/gpu/allot.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/plan.h"
#include "runners/gpu/cards.h"
#include "runners/job/cache_folder.h"
#include "runners/job/log.h"
#include "runners/node/parcel.h"
#include "runners/toolchain/toolchains.h"

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static Recipe *read_recipe(const Job *job, GError **error)
{
    return recipe_parse(RECIPE_FILE, job->recipe, strlen(job->recipe), error);
}

static gboolean take_toolchain(const Errand *errand, const Recipe *recipe, const char *folder,
                               gboolean install, GError **error)
{
    Job *job = errand->job;
    ToolchainSettings settings = {folder, errand->conda_channel, errand->nvidia_mirror, install,
                                  job->sandbox};
    Inventory *inventory = toolchains_resolve(&settings, recipe, errand->lock, job->axes, error);
    if (!inventory)
        return FALSE;
    inventory_free(job->inventory);
    job->inventory = inventory;
    g_autoptr(Cell) cell = plan_cell(recipe, inventory, job->axes);
    return cell->outcome.state != CELL_ERROR ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "it lacks the cell's toolchain: %s",
                       cell->outcome.reason);
}

static gboolean find_toolchain(const Errand *errand, const Room *room, GError **error)
{
    const char *shared = errand->pool->toolchains;
    g_autofree char *own = g_build_filename(room->home, "toolchains", NULL);
    g_autoptr(Recipe) recipe = read_recipe(errand->job, error);
    if (!recipe)
        return FALSE;
    if ((shared && take_toolchain(errand, recipe, shared, FALSE, NULL)) ||
        take_toolchain(errand, recipe, own, FALSE, errand->install ? NULL : error))
        return TRUE;
    if (!errand->install)
        return FALSE;
    g_autofree char *note = g_strconcat("installing the cell's toolchain in ", own, NULL);
    job_log_append_note(room->log, note);
    return take_toolchain(errand, recipe, own, TRUE, error);
}

static void move_cache(Job *job, const Room *room)
{
    /* The folder's name alone could be that of another daemon's project. */
    g_autofree char *project = g_strjoin("\n", job->cache.folder, job->source->url, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project, -1);
    g_autofree char *caches = g_build_filename(room->home, "cache", NULL);
    g_autofree char *folder = g_strdup_printf("%s/%.32s", caches, hash);
    cache_folder_prune_all(caches);
    replace(&job->cache.folder, folder);
    /* A pass that is kept here may have been overturned on another node. */
    job->cache.reuse_cells = FALSE;
}

gboolean settle_job(const Errand *errand, const Room *room, GError **error)
{
    Job *job = errand->job;
    replace(&job->seed, room->seed);
    replace(&job->workspace, room->workspace);
    replace(&job->log, room->log);
    replace(&job->artifacts, room->artifacts);
    replace(&job->sandbox.hidden, room->home);
    replace(&job->gpu.home, room->home);
    move_cache(job, room);
    return (!job->sandbox.enabled || sandbox_check(error)) &&
           parcel_unpack(room->parcel, job->kind == JOB_GPU_TEST ? room->workspace : room->seed, error) &&
           find_toolchain(errand, room, error);
}

Rack *settle_find_cards(const Room *room, const char *granted)
{
    g_auto(GStrv) names = g_strsplit(granted ? granted : "", ",", -1);
    g_autoptr(json_t) survey = cards_survey();
    Rack *rack = cards_read(survey, room->home, names);
    for (guint i = rack->cards->len; i-- > 0;)
        if (((const Card *)rack->cards->pdata[i])->forbidden)
            g_ptr_array_remove_index(rack->cards, i);
    return rack;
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

gboolean settle_check_cards(const Errand *errand, const Rack *rack, GError **error)
{
    if (rack->problem)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", rack->problem);
    if ((int)rack->cards->len < errand->cards)
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "the job needs %d of its cards, and the driver knows %u of those that were granted",
            errand->cards, rack->cards->len);
    EACH (const Card, card, rack->cards)
        if (!check_card(errand->pool, card, error))
            return FALSE;
    return TRUE;
}

gboolean settle_cards(const Errand *errand, const Rack *rack, char **unfit, GError **error)
{
    Job *job = errand->job;
    g_autoptr(Recipe) recipe = settle_check_cards(errand, rack, error) ? read_recipe(job, error) : NULL;
    if (!recipe)
        return FALSE;
    g_autoptr(Demand) demand =
        demand_new(&recipe->gpu_test, job->axes, json_object_get(job->gpu.built, "manifest"));
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Allotment) allotment = allot(demand, rack, taken);
    if (allotment.kind == ALLOT_NEVER)
        *unfit = g_steal_pointer(&allotment.reason);
    else if (allotment.kind != ALLOT_GRANTED)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", allotment.reason);
    g_strfreev(job->gpu.cards);
    job->gpu.cards = g_steal_pointer(&allotment.cards);
    return TRUE;
}
