#include "runners/job/prepare/base_checkout.h"

#include "matrix/model/error.h"
#include "runners/checkout/checkout.h"
#include "runners/job/workspace.h"
#include "runners/system/untrusted_folder.h"

void base_checkout_clear(BaseCheckout *base)
{
    g_clear_pointer(&base->source, source_free);
    g_free(base->recipe_text);
    recipe_free(base->recipe);
}

static char *read_recipe(const Job *job, const char *checkout, const char *file, GError **error)
{
    if (job->benchmark.base_recipe)
        return g_strdup(job->benchmark.base_recipe);
    const char *subdirectory = job->source->subdirectory;
    g_autofree char *path = g_build_filename(subdirectory ? subdirectory : "", file, NULL);
    g_autoptr(GError) problem = NULL;
    gsize length = 0;
    g_autofree char *text = untrusted_folder_read(checkout, path, RECIPE_MAX_BYTES, &length, &problem);
    if (g_error_matches(problem, HEDDLE_ERROR, HEDDLE_ERROR_NOT_FOUND) && !job->untrusted)
        return g_strdup(job->recipe);
    if (!text)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s", problem->message);
    else if (!g_utf8_validate_len(text, length, NULL))
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s is not UTF-8", file);
    else
        return g_steal_pointer(&text);
    return NULL;
}

/* The head's script, inputs and variables are used on both sides, so a fork must not choose them. */
static gboolean check_fork(const Recipe *head, const Recipe *base, GError **error)
{
    if (!base->benchmark.step.run)
        return heddle_fail(error, HEDDLE_ERROR_RECIPE,
                           "its recipe has no benchmark for this cell, and a fork's never runs on the base");
    return recipe_runs_same_benchmark(head, base) ||
           heddle_fail(error, HEDDLE_ERROR_RECIPE,
                       "the fork changes the benchmark's `run` or `inputs`, or the recipe's `env`, and a "
                       "fork's never "
                       "apply to the base");
}

gboolean base_checkout_make(const Job *job, const Recipe *head, BaseCheckout *base, GError **error)
{
    g_autoptr(Credentials) credentials = NULL;
    CheckoutRequest request = checkout_request_from_json(job->benchmark.checkout, &credentials);
    request.fork_network = job->sandbox.fork_network;
    request.ref_is_hash = TRUE;
    g_autofree char *checkout = g_build_filename(job->seed, WORKSPACE_SOURCE, NULL);
    CheckoutFacts facts = {0};
    if (workspace_make_root(job->seed, error))
        base->source = checkout_make(&request, checkout, &facts, error);
    g_free(facts.head);
    base->untrusted = job->untrusted || facts.from_fork;
    if (!base->source || !workspace_reset_modes(checkout, error))
        return FALSE;

    const char *file = recipe_file_name(request.recipe_file);
    const char *text = base->recipe_text = read_recipe(job, checkout, file, error);
    g_autoptr(Recipe) whole = text ? recipe_parse(file, text, strlen(text), error) : NULL;
    if (!whole)
        return FALSE;
    base->recipe = recipe_for_cell(whole, job->axes);
    return !job->untrusted || check_fork(head, base->recipe, error);
}
