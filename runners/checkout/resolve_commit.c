#include "runners/checkout/resolve_commit.h"

#include "runners/checkout/mirror.h"

char *resolve_commit(const CheckoutRequest *request, GError **error)
{
    libgit_start();
    g_autoptr(RepoUrl) url = repo_url_parse(request->url, error);
    g_autoptr(Revision) revision = url ? mirror_find(request, url, request->ref, error) : NULL;
    return revision ? g_strdup(git_oid_tostr_s(git_commit_id(revision->commit))) : NULL;
}
