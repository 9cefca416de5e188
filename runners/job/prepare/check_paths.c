#include "runners/job/prepare/check_paths.h"

#include "matrix/history/carry_rules.h"
#include "matrix/model/paths_check.h"
#include "runners/checkout/ancestry.h"
#include "runners/checkout/commit_files.h"
#include "runners/checkout/mirror.h"
#include "runners/checkout/paths_hash.h"
#include "runners/checkout/reachability.h"

static char *read_recipe(const Revision *revision, const Source *source, const char *recipe_file)
{
    g_autofree char *path = g_build_filename(source->subdirectory ? source->subdirectory : "",
                                             recipe_file_name(recipe_file), NULL);
    g_autoptr(git_tree) top = NULL;
    return git_commit_tree(&top, revision->commit) == 0 ? commit_files_read(top, path, RECIPE_MAX_BYTES)
                                                        : NULL;
}

static PathsCheck *check_paths(const CheckoutRequest *checkout, const char *own_recipe, const char *event,
                               const char *ref)
{
    g_autoptr(RepoUrl) url = repo_url_parse(checkout->url, NULL);
    g_autoptr(Revision) revision = url ? mirror_find(checkout, url, checkout->ref, NULL) : NULL;
    /* With a ref, a branch or tag was found that is named like the commit. */
    if (!revision || revision->ref)
        return NULL;
    g_autoptr(PathsCheck) check = g_new0(PathsCheck, 1);
    check->source = revision_describe(revision, url->text);
    const char *text = check->recipe =
        own_recipe ? g_strdup(own_recipe) : read_recipe(revision, check->source, checkout->recipe_file);
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    if (!recipe ||
        !(check->hash = paths_hash_make(revision, check->source, recipe, text, checkout->recipe_file)))
        return NULL;
    check->tier = g_strdup(plan_tier_for_event(recipe, event));
    check->wider_tiers = carry_list_wider_tiers(recipe, check->tier);
    check->publishes = g_strv_contains((const char *const *)recipe->publish.on, event);
    check->ancestry = ancestry_read(git_repository_path(revision->repository), check->source->commit);
    check->ref_ancestry = reachability_trace_ref(checkout, ref, check->source->commit);
    return g_steal_pointer(&check);
}

char *check_paths_hash_prepared(const CheckoutRequest *checkout, const Prepared *prepared)
{
    g_autoptr(Revision) revision = *prepared->recipe->paths && prepared->ancestry
                                       ? reachability_find_fetched(checkout, prepared->source->commit)
                                       : NULL;
    return revision ? paths_hash_make(revision, prepared->source, prepared->recipe, prepared->recipe_text,
                                      checkout->recipe_file)
                    : NULL;
}

json_t *check_paths_answer(const json_t *request)
{
    libgit_start();
    g_autoptr(Credentials) credentials = NULL;
    CheckoutRequest checkout = checkout_request_from_json(json_object_get(request, "checkout"), &credentials);
    g_autoptr(PathsCheck) check =
        check_paths(&checkout, peek_text(request, "recipe"), peek_text(request, "event"),
                    peek_text(request, "on_behalf_of"));
    return check ? paths_check_to_json(check) : json_object();
}
