#include "runners/job/prepare/prepare.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/fetch_scope.h"
#include "runners/checkout/ancestry.h"
#include "runners/checkout/reachability.h"
#include "runners/checkout/ref_listing.h"
#include "runners/gpu/card_query.h"
#include "runners/job/cache/cache_generation.h"
#include "runners/job/prepare/check_paths.h"
#include "runners/job/prepare/last_axes.h"
#include "runners/job/workspace.h"
#include "runners/system/untrusted_folder.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/platform.h"

void prepared_free(Prepared *prepared)
{
    g_clear_pointer(&prepared->source, source_free);
    g_free(prepared->remote_head);
    g_free(prepared->ancestry);
    g_free(prepared->ref_ancestry);
    g_free(prepared->merge_base);
    cache_generations_clear(&prepared->generations);
    g_free(prepared->recipe_text);
    g_free(prepared->paths_hash);
    g_free(prepared->base_recipe_text);
    recipe_free(prepared->base_recipe);
    g_free(prepared->lock);
    g_clear_pointer(&prepared->recipe, recipe_free);
    g_clear_pointer(&prepared->inventory, inventory_free);
    g_clear_pointer(&prepared->plan, plan_free);
    json_decref(prepared->fetches);
    g_free(prepared);
}

/* Leaves `text` NULL if the project has no such file. */
static gboolean read_project_file(const char *checkout, const Source *source, const char *name, gsize limit,
                                  char **text, gsize *length, GError **error)
{
    g_autofree char *path = g_build_filename(source->subdirectory ? source->subdirectory : "", name, NULL);
    g_autoptr(GError) problem = NULL;
    if ((*text = untrusted_folder_read(checkout, path, limit, length, &problem)) ||
        g_error_matches(problem, HEDDLE_ERROR, HEDDLE_ERROR_NOT_FOUND))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&problem));
    return FALSE;
}

static gboolean load_recipe(const PrepareRequest *request, const char *checkout, Prepared *prepared,
                            GError **error)
{
    const char *file = recipe_file_name(request->checkout.recipe_file);
    gsize length = request->recipe ? strlen(request->recipe) : 0;
    prepared->recipe_text = g_strdup(request->recipe);
    if (!request->recipe && !read_project_file(checkout, prepared->source, file, RECIPE_MAX_BYTES,
                                               &prepared->recipe_text, &length, error))
        return FALSE;
    if (!prepared->recipe_text && !g_str_equal(file, RECIPE_FILE))
        return heddle_fail(error, HEDDLE_ERROR_RECIPE, "the project has no %s; add that file, or correct %s",
                           file,
                           request->checkout.interactive ? "--recipe-file" : "the project's recipe_file");
    if (!prepared->recipe_text)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "the project has no " RECIPE_FILE
                           "; write one with `heddle init`%s, or give one with --recipe",
                           request->checkout.working_tree ? "" : " and commit it");
    const char *name = request->recipe && request->recipe_name ? request->recipe_name : file;
    prepared->recipe = recipe_parse(name, prepared->recipe_text, length, error);
    if (!prepared->recipe)
        return FALSE;
    /* The recipe is passed on in JSON, and must arrive unchanged. */
    return g_utf8_validate_len(prepared->recipe_text, length, NULL) ||
           heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s is not UTF-8; save it in that encoding", name);
}

static void parse_base_recipe(Prepared *prepared)
{
    const char *text = prepared->base_recipe_text;
    prepared->base_recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
}

static gboolean find_ceilings(const PrepareRequest *request, Prepared *prepared, GError **error)
{
    if (!request->limited_by)
        return TRUE;
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, request->limited_by, NULL);
    CheckoutRequest of_base = request->checkout;
    of_base.ref = ref;
    g_autoptr(RefListing) base = ref_listing_make(&of_base, error);
    prepared->base_recipe_text = base ? g_strdup(base->recipe) : NULL;
    parse_base_recipe(prepared);
    return base != NULL;
}

static gboolean find_toolchains(const PrepareRequest *request, const char *checkout, Prepared *prepared,
                                GError **error)
{
    prepared->lock = request->lock && *request->lock ? g_strdup(request->lock) : NULL;
    if (!request->lock &&
        !read_project_file(checkout, prepared->source, recipe_file_lock(request->checkout.recipe_file),
                           LOCK_MAX_BYTES, &prepared->lock, NULL, error))
        return FALSE;
    const Axes *only_cell = request->cells && request->cells->len == 1 ? request->cells->pdata[0] : NULL;
    ToolchainSettings settings = request->toolchains;
    settings.recipe_file = request->checkout.recipe_file;
    settings.install &= !prepared->untrusted || request->checkout.interactive;
    settings.images.access.fork = prepared->untrusted && !request->checkout.interactive;
    prepared->inventory = toolchains_resolve(&settings, prepared->recipe, prepared->lock, only_cell, error);
    if (prepared->inventory && !request->cells && !selector_find(prepared->recipe->matrix, AXIS_SM))
        prepared->inventory->default_sm = card_query_first_sm();
    return prepared->inventory != NULL;
}

static void keep_last_axes(const PrepareRequest *request, const Prepared *prepared)
{
    const char *ref = request->on_behalf_of ? request->on_behalf_of : prepared->source->ref;
    const char *remote_head = prepared->remote_head ? prepared->remote_head : request->checkout.last_head;
    const char *usual = request->default_branch ? request->default_branch : remote_head;
    g_autofree char *base = g_strconcat(BRANCH_PREFIX, request->base ? request->base : usual, NULL);
    last_axes_load(request->last_axes, (const char *[]){ref ? ref : base, base, NULL}, prepared->inventory);
    if (ref && !prepared->untrusted)
        last_axes_save(request->last_axes, ref, prepared->recipe, prepared->inventory);
}

static Plan *plan_of(GPtrArray *cells, GPtrArray *left_out)
{
    Plan *plan = g_new0(Plan, 1);
    plan->cells = cells;
    plan->left_out = left_out;
    return plan;
}

static Plan *make_plan(const PrepareRequest *request, const Prepared *prepared, GError **error)
{
    const char *tier = request->tier ? request->tier : plan_tier_for_event(prepared->recipe, request->event);
    if (!request->cells && request->last_axes && prepared->inventory->in_images->len > 0)
        keep_last_axes(request, prepared);
    if (!request->cells)
        return plan_make(prepared->recipe, prepared->inventory, tier, request->only, error);
    Plan *plan = plan_of(g_ptr_array_new_with_free_func((GDestroyNotify)cell_free), g_ptr_array_new());
    EACH (const Axes, axes, request->cells)
        g_ptr_array_add(plan->cells, plan_cell(prepared->recipe, prepared->inventory, axes));
    return plan;
}

static gboolean has_unsupported_packages(const Prepared *prepared, const Cell *cell)
{
    const GPtrArray *sets =
        inventory_for_cell(prepared->inventory, prepared->recipe, cell->axes)->package_sets;
    return sets->len > 0 && ((const PackageSet *)sets->pdata[0])->unsupported;
}

/* Nodes of the other CPU have their own toolchains, and the channel has other packages for them. */
static void leave_to_nodes(const Prepared *prepared)
{
    EACH (Cell, cell, prepared->plan->cells) {
        if (!g_str_equal(axes_get(cell->axes, AXIS_CPU), platform_other()->cpu) ||
            (cell->outcome.state != CELL_ERROR && !has_unsupported_packages(prepared, cell)))
            continue;
        cell->outcome.state = CELL_QUEUED;
        g_clear_pointer(&cell->outcome.reason, g_free);
    }
}

static ScopeGenerations find_generations(const PrepareRequest *request, const Prepared *prepared)
{
    const char *remote_head = prepared->remote_head ? prepared->remote_head : request->checkout.last_head;
    GenerationRequest wanted = {
        .folder = request->cache,
        .commit = prepared->source->commit,
        .ref = request->on_behalf_of ? request->on_behalf_of : prepared->source->ref,
        .default_branch = request->default_branch ? request->default_branch : remote_head,
        .base = request->base,
        .head = request->head,
        .untrusted = prepared->untrusted,
    };
    return cache_generations_find(&wanted, &request->checkout);
}

static gboolean has_benchmarks(const Prepared *prepared)
{
    EACH (const Cell, cell, prepared->plan->cells) {
        g_autoptr(Recipe) own = recipe_for_cell(prepared->recipe, cell->axes);
        if (own->benchmark.step.run)
            return TRUE;
    }
    return FALSE;
}

static char *find_merge_base(const PrepareRequest *request, const Prepared *prepared)
{
    const char *branch = request->base ?: request->default_branch ?: prepared->remote_head ?: request->checkout.last_head;
    g_autoptr(Revision) fetched =
        branch && prepared->ancestry && has_benchmarks(prepared)
            ? reachability_find_fetched(&request->checkout, prepared->source->commit)
            : NULL;
    return fetched ? reachability_find_merge_base(fetched, branch) : NULL;
}

Prepared *prepare(const PrepareRequest *request, Source **source, GError **error)
{
    g_autoptr(Prepared) prepared = g_new0(Prepared, 1);
    g_autofree char *checkout = g_build_filename(request->seed, WORKSPACE_SOURCE, NULL);
    CheckoutFacts facts = {0};
    if (workspace_make_root(request->seed, error))
        prepared->source = checkout_make(&request->checkout, checkout, &facts, error);
    prepared->untrusted = facts.from_fork;
    prepared->has_private_files = facts.has_private_files;
    prepared->remote_head = facts.head;
    if (!prepared->source || !workspace_reset_modes(checkout, error))
        return NULL;
    if (!prepared->source->subdirectory)
        prepared->source->subdirectory = g_strdup(request->subdirectory);
    if (!request->checkout.interactive && prepared->source->commit)
        prepared->ancestry = ancestry_read(checkout, prepared->source->commit);
    if (prepared->ancestry && request->on_behalf_of)
        prepared->ref_ancestry =
            reachability_trace_ref(&request->checkout, request->on_behalf_of, prepared->source->commit);
    if (load_recipe(request, checkout, prepared, error) && find_ceilings(request, prepared, error) &&
        find_toolchains(request, checkout, prepared, error) &&
        (prepared->plan = make_plan(request, prepared, error))) {
        prepared->paths_hash = check_paths_hash_prepared(&request->checkout, prepared);
        prepared->merge_base = find_merge_base(request, prepared);
        if (request->other_cpu_has_nodes)
            leave_to_nodes(prepared);
        if (prepared->recipe->fetch)
            prepared->fetches = fetch_scope_keys(prepared->recipe, prepared->plan->cells);
        if (request->cache && prepared->source->commit)
            prepared->generations = find_generations(request, prepared);
        return g_steal_pointer(&prepared);
    }
    if (source)
        *source = g_steal_pointer(&prepared->source);
    return NULL;
}

json_t *prepare_request_to_json(const PrepareRequest *request)
{
    const ToolchainSettings *toolchains = &request->toolchains;
    return json_pack(
        "{so s{so so so sb so so} so so so so so so so so so so so* sb so so so so so}", "checkout",
        checkout_request_to_json(&request->checkout), "toolchains", "folder", encode_text(toolchains->folder),
        "conda_channel", encode_text(toolchains->conda_channel), "nvidia_mirror",
        encode_text(toolchains->nvidia_mirror), "install", toolchains->install, "sandbox",
        sandbox_settings_to_json(&toolchains->sandbox), "images", image_settings_to_json(&toolchains->images),
        "seed", encode_text(request->seed), "subdirectory", encode_text(request->subdirectory), "recipe",
        encode_text(request->recipe), "recipe_name", encode_text(request->recipe_name), "lock",
        encode_text(request->lock), "tier", encode_text(request->tier), "event", encode_text(request->event),
        "on_behalf_of", encode_text(request->on_behalf_of), "limited_by", encode_text(request->limited_by),
        "only", selector_to_json(request->only), "cells",
        request->cells ? encode_list(request->cells, (Encoder)axes_to_json) : NULL, "other_cpu_has_nodes",
        request->other_cpu_has_nodes, "cache", encode_text(request->cache), "default_branch",
        encode_text(request->default_branch), "base", encode_text(request->base), "head",
        encode_text(request->head), "last_axes", encode_text(request->last_axes));
}

static Prepared *prepare_from_json(const json_t *json, Source **source, GError **error)
{
    const json_t *toolchains = json_object_get(json, "toolchains");
    g_auto(SandboxSettings) sandbox = sandbox_settings_from_json(json_object_get(toolchains, "sandbox"));
    g_auto(ImageSettings) images = image_settings_from_json(json_object_get(toolchains, "images"));
    g_autoptr(Credentials) credentials = NULL;
    g_autoptr(Selector) only = selector_from_json(json_object_get(json, "only"));
    g_autoptr(GPtrArray) cells =
        decode_list(json, "cells", (Decoder)axes_from_json, (GDestroyNotify)axes_free);
    PrepareRequest request = {
        .checkout = checkout_request_from_json(json_object_get(json, "checkout"), &credentials),
        .toolchains = {.folder = peek_text(toolchains, "folder"),
                       .conda_channel = peek_text(toolchains, "conda_channel"),
                       .nvidia_mirror = peek_text(toolchains, "nvidia_mirror"),
                       .install = decode_boolean(toolchains, "install"),
                       .sandbox = sandbox,
                       .images = images},
        .seed = peek_text(json, "seed"),
        .subdirectory = peek_text(json, "subdirectory"),
        .recipe = peek_text(json, "recipe"),
        .recipe_name = peek_text(json, "recipe_name"),
        .lock = peek_text(json, "lock"),
        .tier = peek_text(json, "tier"),
        .event = peek_text(json, "event"),
        .on_behalf_of = peek_text(json, "on_behalf_of"),
        .limited_by = peek_text(json, "limited_by"),
        .only = only,
        .cells = cells->len ? cells : NULL,
        .other_cpu_has_nodes = decode_boolean(json, "other_cpu_has_nodes"),
        .cache = peek_text(json, "cache"),
        .default_branch = peek_text(json, "default_branch"),
        .base = peek_text(json, "base"),
        .head = peek_text(json, "head"),
        .last_axes = peek_text(json, "last_axes"),
    };
    request.checkout.fork_network = sandbox.fork_network;
    request.checkout.ref_is_hash = request.on_behalf_of != NULL;
    return prepare(&request, source, error);
}

json_t *prepare_answer(const json_t *request)
{
    g_autoptr(Source) source = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Prepared) prepared = prepare_from_json(request, &source, &error);
    if (!prepared)
        return json_pack("{so si so*}", "error", encode_text(error->message), "code",
                         heddle_error_code(error), "source", source ? source_to_json(source) : NULL);
    return json_pack("{ss* ss* sO* sb sb so so so ss* ss* so so so so so so}", "merge_base",
                     prepared->merge_base, "paths_hash", prepared->paths_hash, "fetches", prepared->fetches,
                     "untrusted", prepared->untrusted, "has_private_files", prepared->has_private_files,
                     "remote_head", encode_text(prepared->remote_head), "base_recipe",
                     encode_text(prepared->base_recipe_text), "source", source_to_json(prepared->source),
                     "ancestry", prepared->ancestry, "ref_ancestry", prepared->ref_ancestry, "recipe",
                     encode_text(prepared->recipe_text), "lock", encode_text(prepared->lock), "inventory",
                     inventory_to_json(prepared->inventory), "cells",
                     encode_list(prepared->plan->cells, (Encoder)cell_to_json), "left_out",
                     encode_list(prepared->plan->left_out, (Encoder)cell_to_json), "generations",
                     cache_generations_to_json(&prepared->generations));
}

Prepared *prepared_from_json(const json_t *answer, Source **source, GError **error)
{
    const json_t *code = json_object_get(answer, "source");
    if (peek_text(answer, "error")) {
        *source = code ? source_from_json(code) : NULL;
        heddle_fail(error, (HeddleError)decode_integer(answer, "code"), "%s", peek_text(answer, "error"));
        return NULL;
    }
    g_autoptr(Prepared) prepared = g_new(Prepared, 1);
    *prepared = (Prepared){
        .source = source_from_json(code),
        .untrusted = decode_boolean(answer, "untrusted"),
        .has_private_files = decode_boolean(answer, "has_private_files"),
        .remote_head = decode_text(answer, "remote_head"),
        .base_recipe_text = decode_text(answer, "base_recipe"),
        .ancestry = decode_text(answer, "ancestry"),
        .merge_base = decode_text(answer, "merge_base"),
        .ref_ancestry = decode_text(answer, "ref_ancestry"),
        .generations = cache_generations_from_json(json_object_get(answer, "generations")),
        .recipe_text = decode_text(answer, "recipe"),
        .fetches = json_incref(json_object_get(answer, "fetches")),
        .lock = decode_text(answer, "lock"),
        .paths_hash = decode_text(answer, "paths_hash"),
        .inventory = inventory_from_json(json_object_get(answer, "inventory")),
        .plan = plan_of(decode_list(answer, "cells", (Decoder)cell_from_json, (GDestroyNotify)cell_free),
                        decode_list(answer, "left_out", (Decoder)cell_from_json, (GDestroyNotify)cell_free)),
    };
    parse_base_recipe(prepared);
    prepared->recipe = recipe_parse(RECIPE_FILE, prepared->recipe_text, strlen(prepared->recipe_text), error);
    return prepared->recipe ? g_steal_pointer(&prepared) : NULL;
}
