#include "runners/checkout/ref_listing.h"

#include "matrix/model/error.h"
#include "matrix/recipe/recipe.h"
#include "runners/checkout/mirror.h"

#define MAX_MESSAGE_BYTES 8192

static void tip_free(RefTip *tip)
{
    g_free(tip->ref);
    g_free(tip->commit);
    g_free(tip->message);
    g_free(tip);
}

void ref_listing_free(RefListing *listing)
{
    g_free(listing->ref);
    g_ptr_array_unref(listing->tips);
    g_free(listing->recipe);
    g_free(listing);
}

/* Takes ownership of the ref. */
static int add_tip(git_reference *listed, void *tips)
{
    g_autoptr(git_reference) ref = listed;
    g_autoptr(git_commit) commit = NULL;
    gboolean is_branch = git_reference_is_branch(ref);
    if ((!is_branch && !git_reference_is_tag(ref)) ||
        git_reference_peel((git_object **)&commit, ref, GIT_OBJECT_COMMIT) < 0)
        return 0;
    RefTip *tip = g_new(RefTip, 1);
    *tip = (RefTip){g_strdup(git_reference_name(ref)), g_strdup(git_oid_tostr_s(git_commit_id(commit))),
                    is_branch ? g_strndup(git_commit_message(commit), MAX_MESSAGE_BYTES) : NULL};
    g_ptr_array_add(tips, tip);
    return 0;
}

static char *read_recipe(const RepoUrl *url, const Revision *revision, const char *recipe_file)
{
    g_autofree char *folder = revision_subdirectory(revision, url->text);
    g_autofree char *path = g_build_filename(folder ? folder : "", recipe_file_name(recipe_file), NULL);
    g_autoptr(git_object) file = NULL;
    if (git_object_lookup_bypath(&file, (git_object *)revision->commit, path, GIT_OBJECT_BLOB) < 0)
        return NULL;
    git_object_size_t size = git_blob_rawsize((git_blob *)file);
    return size <= RECIPE_MAX_BYTES ? g_strndup(git_blob_rawcontent((git_blob *)file), size) : NULL;
}

/* In a repository with a working tree, HEAD is whatever someone has checked out there. */
static gboolean move_to_default_branch(Revision *revision, const CheckoutRequest *request, const RepoUrl *url,
                                       GError **error)
{
    g_autofree char *branch = revision_default_branch(revision, request->last_head);
    g_autofree char *ref = branch ? g_strconcat(BRANCH_PREFIX, branch, NULL) : NULL;
    return !ref || revision_change(revision, ref, url->text, error);
}

RefListing *ref_listing_make(const CheckoutRequest *request, GError **error)
{
    libgit_start();
    g_autoptr(RepoUrl) url = repo_url_parse(request->url, error);
    g_autoptr(Revision) revision = url ? mirror_find(request, url, request->ref, error) : NULL;
    if (!revision || (!request->ref && !move_to_default_branch(revision, request, url, error)))
        return NULL;
    g_autoptr(RefListing) listing = g_new(RefListing, 1);
    *listing = (RefListing){g_strdup(revision->ref), g_ptr_array_new_with_free_func((GDestroyNotify)tip_free),
                            read_recipe(url, revision, request->recipe_file)};
    if (git_reference_foreach(revision->repository, add_tip, listing->tips) < 0) {
        libgit_fail(error, "cannot list the refs of %s", url->text);
        return NULL;
    }
    return g_steal_pointer(&listing);
}

static json_t *tip_to_json(const RefTip *tip)
{
    return json_pack("{so ss so}", "ref", encode_text(tip->ref), "commit", tip->commit, "message",
                     encode_text(tip->message));
}

static RefTip *tip_from_json(const json_t *json)
{
    RefTip *tip = g_new(RefTip, 1);
    *tip = (RefTip){decode_text(json, "ref"), decode_text(json, "commit"), decode_text(json, "message")};
    return tip;
}

json_t *ref_listing_answer(const json_t *request)
{
    g_autoptr(Credentials) credentials = NULL;
    g_autoptr(GError) error = NULL;
    CheckoutRequest checkout = checkout_request_from_json(request, &credentials);
    g_autoptr(RefListing) listing = ref_listing_make(&checkout, &error);
    if (!listing)
        return json_pack("{so}", "error", encode_text(error->message));
    return json_pack("{so so so}", "ref", encode_text(listing->ref), "tips",
                     encode_list(listing->tips, (Encoder)tip_to_json), "recipe",
                     encode_text(listing->recipe));
}

RefListing *ref_listing_from_json(const json_t *answer, GError **error)
{
    if (peek_text(answer, "error")) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", peek_text(answer, "error"));
        return NULL;
    }
    RefListing *listing = g_new(RefListing, 1);
    *listing = (RefListing){decode_text(answer, "ref"),
                            decode_list(answer, "tips", (Decoder)tip_from_json, (GDestroyNotify)tip_free),
                            decode_text(answer, "recipe")};
    return listing;
}

void ref_listing_preload(void)
{
    libgit_start();
}
