#include "runners/checkout/reachability.h"

#include "runners/checkout/ancestry.h"
#include "runners/checkout/mirror.h"

Revision *reachability_find_fetched(const CheckoutRequest *request, const char *commit)
{
    git_oid id;
    g_autoptr(RepoUrl) url = git_oid_fromstr(&id, commit) == 0 ? repo_url_parse(request->url, NULL) : NULL;
    return !url                               ? NULL
           : url->transport == TRANSPORT_PATH ? mirror_find(request, url, commit, NULL)
                                              : mirror_find_commit(request, url, &id, NULL);
}

char *reachability_trace_branch(const Revision *fetched, const char *branch)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch, NULL);
    git_oid tip;
    if (git_reference_name_to_id(&tip, fetched->repository, ref) < 0)
        return NULL;
    g_autofree char *hash = g_strdup(git_oid_tostr_s(&tip));
    return ancestry_read(git_repository_path(fetched->repository), hash);
}

char *reachability_find_merge_base(const Revision *fetched, const char *branch)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch, NULL);
    git_oid tip, shared;
    if (git_reference_name_to_id(&tip, fetched->repository, ref) < 0 ||
        git_merge_base(&shared, fetched->repository, &tip, git_commit_id(fetched->commit)) < 0)
        return NULL;
    return g_strdup(git_oid_tostr_s(&shared));
}

char *reachability_trace_ref(const CheckoutRequest *request, const char *ref, const char *commit)
{
    libgit_start();
    g_autofree char *full = g_strconcat(g_str_has_prefix(ref, "refs/") ? "" : BRANCH_PREFIX, ref, NULL);
    g_autoptr(Revision) revision = reachability_find_fetched(request, commit);
    g_autoptr(git_reference) tip = NULL;
    g_autoptr(git_commit) head = NULL;
    if (!revision || git_reference_lookup(&tip, revision->repository, full) < 0 ||
        git_reference_peel((git_object **)&head, tip, GIT_OBJECT_COMMIT) < 0)
        return NULL;
    const git_oid *from = git_commit_id(head), *to = git_commit_id(revision->commit);
    if (!git_oid_equal(from, to) &&
        (!git_reference_is_branch(tip) || git_graph_descendant_of(revision->repository, from, to) != 1))
        return NULL;
    g_autofree char *hash = g_strdup(git_oid_tostr_s(from));
    return ancestry_read(git_repository_path(revision->repository), hash);
}
