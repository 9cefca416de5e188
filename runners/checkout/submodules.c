#include "runners/checkout/submodules.h"

#include "matrix/model/error.h"
#include "runners/checkout/anonymous_fetch.h"
#include "runners/checkout/mirror.h"
#include "runners/checkout/private_objects.h"
#include "runners/system/fs.h"

/* A few small repositories that each name another twice can expand to millions of submodules. */
#define MAX_SUBMODULES 1000

static git_submodule *listed_at(const Clone *parent, const char *path)
{
    g_autoptr(git_submodule) module = NULL;
    if (!parent->copy || git_submodule_lookup(&module, parent->copy, path) < 0 || !git_submodule_url(module))
        return NULL;
    return g_steal_pointer(&module);
}

/* In a clone on this machine, a relative URL means a folder next to the clone. If there is no such folder,
 * the URL is relative to the clone's origin. */
static RepoUrl *locate(const Clone *parent, git_submodule *module, GError **error)
{
    const char *text = git_submodule_url(module);
    g_autoptr(RepoUrl) url = repo_url_resolve(parent->url, text, error);
    if (!url || url->transport != TRANSPORT_PATH || g_file_test(url->text, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&url);
    g_autoptr(RepoUrl) upstream = clone_upstream(parent);
    if (upstream)
        return repo_url_resolve(upstream, text, error);

    /* Servers answer to a name with or without ".git", and so does git for a path. */
    g_autofree char *bare = g_strconcat(url->text, ".git", NULL);
    return g_file_test(bare, G_FILE_TEST_IS_DIR) ? repo_url_parse(bare, error) : g_steal_pointer(&url);
}

static gboolean record(const Clone *parent, git_submodule *module, const RepoUrl *url, const git_oid *commit,
                       GError **error)
{
    g_autofree char *path = g_strconcat(parent->prefix, git_submodule_path(module), NULL);
    source_add_submodule(parent->checkout->source, path, url->text, git_oid_tostr_s(commit));

    /* With this, a recipe's own `git submodule update --init` finds nothing left to do. */
    g_autofree char *key = g_strdup_printf("submodule.%s.url", git_submodule_name(module));
    g_autoptr(git_config) config = NULL;
    if (git_repository_config(&config, parent->copy) < 0 || git_config_set_string(config, key, url->text) < 0)
        return libgit_fail(error, "cannot set %s", key);
    return TRUE;
}

/* A clone on this machine has its submodules inside it, with commits that may not be pushed yet. */
static Revision *find_inside_parent(const Clone *parent, git_submodule *module, const git_oid *commit)
{
    git_repository *outer = parent->revision->repository;
    const char *candidates[][3] = {
        {git_repository_path(outer), "modules", git_submodule_name(module)},
        {git_repository_commondir(outer), "modules", git_submodule_name(module)},
        {git_repository_workdir(outer), git_submodule_path(module), ".git"},
    };
    Revision *revision = NULL;
    for (gsize i = 0; !revision && i < G_N_ELEMENTS(candidates) && candidates[i][0]; i++) {
        g_autofree char *path = g_build_filename(candidates[i][0], candidates[i][1], candidates[i][2], NULL);
        g_autoptr(RepoUrl) url = repo_url_parse(path, NULL);
        revision = url ? mirror_find_commit(parent->checkout->request, url, commit, NULL) : NULL;
    }
    return revision;
}

static gboolean may_check_out(const Clone *parent, const char *path, const RepoUrl *url, GError **error)
{
    const CheckoutRequest *request = parent->checkout->request;
    if (url->transport == TRANSPORT_PATH &&
        (request->from_fork || (parent->url->transport != TRANSPORT_PATH && !request->interactive)))
        return heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                           "%s is a path on the build machine, which a remote repository may not name: give "
                           "the submodule a URL in .gitmodules",
                           url->text);
    if (parent->checkout->source->submodules->len >= MAX_SUBMODULES)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "a project may have at most %d submodules",
                           MAX_SUBMODULES);
    return clone_holds(parent, path) ||
           heddle_fail(error, HEDDLE_ERROR_FORBIDDEN, "its folder is missing or behind a symbolic link");
}

static gboolean lies_in(const char *path, const char *folder)
{
    g_autofree char *real = folder ? realpath(folder, NULL) : NULL;
    return real && (g_str_equal(real, "/") || fs_contains(real, path));
}

/* Whoever can push to a project on this machine may name the repositories next to it, as they could on a
 * forge. */
static gboolean may_read(const Checkout *checkout, const RepoUrl *url, GError **error)
{
    if (url->transport != TRANSPORT_PATH || checkout->request->interactive)
        return TRUE;
    g_autofree char *real = realpath(url->text, NULL);
    const char *path = real ? real : url->text;
    return (lies_in(path, checkout->parent_folder) && !lies_in(path, checkout->request->hidden)) ||
           heddle_fail(
               error, HEDDLE_ERROR_FORBIDDEN,
               "%s is a path on the build machine, which must lie in %s, beside the project, and not in "
               "Heddle's home: move it there, or give the submodule a URL in .gitmodules",
               url->text, checkout->parent_folder);
}

static Revision *find_commit(const Clone *parent, git_submodule *module, const RepoUrl *url,
                             const git_oid *commit, GError **error)
{
    const Checkout *checkout = parent->checkout;
    /* A fork must not use a submodule inside a clone, which may have been fetched with the owner's login. */
    Revision *revision = checkout->request->from_fork ? NULL : find_inside_parent(parent, module, commit);
    g_autofree char *hash = g_strdup(git_oid_tostr_s(commit));
    gboolean asks =
        !revision && anonymous_fetch_is_wanted(checkout) && !private_objects_has(checkout, url, hash);
    if (asks && (revision = anonymous_fetch_commit(checkout, url, commit)))
        return revision;
    checkout->facts->has_private_files = TRUE;
    if (!revision && may_read(checkout, url, error))
        revision = mirror_find_commit(checkout->request, url, commit, error);
    if (asks && revision)
        private_objects_add(checkout, url, hash);
    return revision;
}

static gboolean check_out(const Clone *parent, git_submodule *module, const char *path, const git_oid *commit,
                          GError **error)
{
    g_autoptr(RepoUrl) url =
        clone_check_settings(parent, ".gitmodules", error) ? locate(parent, module, error) : NULL;
    if (!url || !may_check_out(parent, path, url, error))
        return FALSE;
    g_autoptr(Revision) revision = find_commit(parent, module, url, commit, error);
    if (!revision)
        return FALSE;

    g_autofree char *prefix = g_strconcat(parent->prefix, path, "/", NULL);
    return record(parent, module, url, commit, error) &&
           clone_check_out(&(Clone){parent->checkout, url, revision, .prefix = prefix}, error);
}

gboolean submodule_check_out(const Clone *parent, const char *path, const git_oid *commit, GError **error)
{
    g_autoptr(git_submodule) module = listed_at(parent, path);
    if (!module || git_submodule_update_strategy(module) == GIT_SUBMODULE_UPDATE_NONE ||
        check_out(parent, module, path, commit, error))
        return TRUE;
    g_prefix_error(error, "submodule %s: ", path);
    return FALSE;
}

gboolean submodule_record_existing(const Clone *parent, const char *path, const git_oid *commit,
                                   GError **error)
{
    g_autoptr(git_submodule) module = listed_at(parent, path);
    g_autoptr(RepoUrl) url = module ? locate(parent, module, NULL) : NULL;
    return !url || record(parent, module, url, commit, error);
}
