#include "runners/checkout/checkout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "matrix/model/error.h"
#include "runners/checkout/mirror.h"
#include "runners/checkout/working_tree.h"

#define DEFAULT_SILENCE_SECONDS 60

static Revision *open_working_tree(const RepoUrl *url, GError **error)
{
    g_autofree char *folder = url->transport == TRANSPORT_PATH ? realpath(url->text, NULL) : NULL;
    if (folder && g_file_test(folder, G_FILE_TEST_IS_DIR))
        return working_tree_open(folder, error);
    heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                "there is no folder %s: give the project's folder, or a URL such as https://host/path",
                url->text);
    return NULL;
}

static char *make_destination(const char *destination, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(destination);
    char *top = g_mkdir_with_parents(parent, 0700) == 0 && mkdir(destination, 0755) == 0
                    ? realpath(destination, NULL)
                    : NULL;
    if (!top)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot make %s: %s", destination, g_strerror(errno));
    return top;
}

static gboolean fill(Checkout *checkout, const RepoUrl *url, const Revision *revision, GError **error)
{
    Source *source = checkout->source;
    g_autoptr(RepoUrl) of_top =
        source->subdirectory ? repo_url_parse(git_repository_workdir(revision->repository), NULL) : NULL;
    const Clone clone = {checkout, of_top ? of_top : url, revision, .prefix = ""};
    if (!(checkout->request->working_tree ? working_tree_copy : clone_check_out)(&clone, error))
        return FALSE;
    if (source->subdirectory && !clone_holds(&clone, source->subdirectory))
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "commit %.7s of %s has no folder %s: commit it, or name another commit",
                           source->commit, clone.url->text, source->subdirectory);
    if (checkout->edits->len)
        source->edits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)checkout->edits->str,
                                                    checkout->edits->len);
    return clone_set_times(checkout, error);
}

static char *parent_folder_of(const RepoUrl *url, const Revision *revision)
{
    if (url->transport != TRANSPORT_PATH || !revision->commit)
        return NULL;
    const char *files = git_repository_workdir(revision->repository);
    return g_canonicalize_filename("..", files ? files : git_repository_path(revision->repository));
}

static Source *make(CheckoutRequest *request, const char *destination, CheckoutFacts *facts, GError **error)
{
    g_autoptr(RepoUrl) url = repo_url_parse(request->url, error);
    if (!url)
        return NULL;
    g_autoptr(Revision) revision = request->working_tree ? open_working_tree(url, error)
                                                         : mirror_find(request, url, request->ref, error);
    if (revision && revision->ref && request->ref_is_hash &&
        !revision_change(revision, request->ref, url->text, error))
        return NULL;
    g_autofree char *top = revision ? make_destination(destination, error) : NULL;
    if (!top)
        return NULL;

    g_autofree char *fork_mirrors = NULL;
    if (request->owner_unknown && !request->from_fork && !revision_is_own(revision)) {
        request->from_fork = TRUE;
        request->mirrors = fork_mirrors = g_build_filename(request->mirrors, FORK_MIRRORS, NULL);
    }
    facts->from_fork = request->from_fork;
    facts->head = request->interactive ? NULL : revision_default_branch(revision, request->last_head);

    g_autoptr(Source) source = revision_describe(revision, url->text);
    g_autoptr(GString) edits = g_string_new(NULL);
    g_autofree char *parent_folder = parent_folder_of(url, revision);
    Checkout checkout = {request, top,           source, g_get_real_time() / G_USEC_PER_SEC,
                         edits,   parent_folder, facts};
    return fill(&checkout, url, revision, error) ? g_steal_pointer(&source) : NULL;
}

Source *checkout_make(const CheckoutRequest *request, const char *destination, CheckoutFacts *facts,
                      GError **error)
{
    CheckoutRequest complete = *request;
    if (complete.silence_seconds <= 0)
        complete.silence_seconds = DEFAULT_SILENCE_SECONDS;
    if (complete.ref && !*complete.ref)
        complete.ref = NULL;

    libgit_start();
    return make(&complete, destination, facts, error);
}

json_t *checkout_request_to_json(const CheckoutRequest *request)
{
    return json_pack("{so so sb so* sb sb sb so so so si so}", "url", encode_text(request->url), "ref",
                     encode_text(request->ref), "working_tree", request->working_tree, "credentials",
                     request->credentials ? credentials_to_json(request->credentials) : NULL, "interactive",
                     request->interactive, "from_fork", request->from_fork, "owner_unknown",
                     request->owner_unknown, "last_head", encode_text(request->last_head), "mirrors",
                     encode_text(request->mirrors), "hidden", encode_text(request->hidden), "silence_seconds",
                     request->silence_seconds, "recipe_file", encode_text(request->recipe_file));
}

CheckoutRequest checkout_request_from_json(const json_t *json, Credentials **credentials)
{
    const json_t *secrets = json_object_get(json, "credentials");
    *credentials = secrets ? credentials_from_json(secrets) : NULL;
    return (CheckoutRequest){
        .url = peek_text(json, "url"),
        .ref = peek_text(json, "ref"),
        .working_tree = decode_boolean(json, "working_tree"),
        .credentials = *credentials,
        .interactive = decode_boolean(json, "interactive"),
        .from_fork = decode_boolean(json, "from_fork"),
        .owner_unknown = decode_boolean(json, "owner_unknown"),
        .last_head = peek_text(json, "last_head"),
        .mirrors = peek_text(json, "mirrors"),
        .hidden = peek_text(json, "hidden"),
        .silence_seconds = (int)decode_integer(json, "silence_seconds"),
        .recipe_file = peek_text(json, "recipe_file"),
    };
}
