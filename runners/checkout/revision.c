#include "runners/checkout/revision.h"

#include <string.h>

#include "matrix/model/error.h"
#include "matrix/model/source.h"
#include "matrix/model/suggest_name.h"

/* Unlike git, a branch comes before a tag of its name: pushing a tag must not change what "main" builds. */
static const char *const NAMESPACES[] = {"refs/heads/", "refs/tags/",    "",
                                         "refs/",       "refs/remotes/", "refs/remotes/origin/"};

#define OWN_NAMESPACES 4
/* The time of a folder that has no commit: 2000-01-01, since zip archives cannot hold 1970. */
#define TIME_WITHOUT_COMMIT 946684800

void revision_free(Revision *revision)
{
    if (!revision)
        return;
    git_commit_free(revision->commit);
    git_repository_free(revision->repository);
    g_free(revision->ref);
    g_free(revision);
}

gboolean revision_is_hash(const char *name)
{
    gsize length = strlen(name);
    return length >= GIT_OID_MINPREFIXLEN && length <= GIT_OID_HEXSZ &&
           strspn(name, "0123456789abcdefABCDEF") == length;
}

static int find_ref(Revision *revision, const char *name)
{
    /* A mirror may hold the server's own remote branches, which it does not keep up to date. */
    gsize count = git_repository_is_bare(revision->repository) ? OWN_NAMESPACES : G_N_ELEMENTS(NAMESPACES);
    /* Anyone who can push can name a branch "HEAD" or "refs/heads/main". */
    gboolean in_full = g_str_equal(name, "HEAD") || g_str_has_prefix(name, "refs/");
    for (gsize i = 0; i < (in_full ? 1 : count); i++) {
        g_autofree char *full = g_strconcat(in_full ? "" : NAMESPACES[i], name, NULL);
        g_autoptr(git_reference) ref = NULL;
        g_autoptr(git_reference) direct = NULL;
        if (git_reference_lookup(&ref, revision->repository, full) < 0 ||
            git_reference_resolve(&direct, ref) < 0)
            continue;
        int status = git_reference_peel((git_object **)&revision->commit, direct, GIT_OBJECT_COMMIT);
        if (status == 0 && g_str_has_prefix(git_reference_name(direct), "refs/"))
            revision->ref = g_strdup(git_reference_name(direct));
        return status < 0 ? GIT_EPEEL : 0;
    }
    return GIT_ENOTFOUND;
}

/* A hash, or an expression such as HEAD~2. */
static int find_object(Revision *revision, const char *name)
{
    g_autoptr(git_object) object = NULL;
    git_oid id;
    int status =
        revision_is_hash(name) && git_oid_fromstrp(&id, name) == 0
            ? git_object_lookup_prefix(&object, revision->repository, &id, strlen(name), GIT_OBJECT_ANY)
            : git_revparse_single(&object, revision->repository, name);
    if (status < 0)
        return status;
    return git_object_peel((git_object **)&revision->commit, object, GIT_OBJECT_COMMIT) < 0 ? GIT_EPEEL : 0;
}

static const char *short_name(const char *ref)
{
    for (gsize i = 0; *NAMESPACES[i]; i++)
        if (g_str_has_prefix(ref, NAMESPACES[i]))
            return ref + strlen(NAMESPACES[i]);
    return NULL;
}

/* The branch or tag that was probably meant: a near spelling, or "feature/x" for "x". */
static char *near_name(git_repository *repository, const char *name)
{
    g_auto(git_strarray) refs = {0};
    if (git_reference_list(&refs, repository) < 0)
        return NULL;

    const char *typed = short_name(name) ? short_name(name) : name;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (gsize i = 0; i < refs.count; i++) {
        const char *candidate = short_name(refs.strings[i]);
        if (candidate && g_str_equal(strrchr(refs.strings[i], '/') + 1, typed))
            return g_strdup(candidate);
        if (candidate)
            g_ptr_array_add(names, (char *)candidate);
    }
    g_ptr_array_add(names, NULL);
    return g_strdup(suggest_name_closest(typed, (const char *const *)names->pdata));
}

static char *advise_on_missing_ref(git_repository *repository, const char *name)
{
    g_autofree char *near = near_name(repository, name);
    if (near)
        return g_strdup_printf("did you mean \"%s\"?", near);

    g_autoptr(git_reference) head = NULL;
    if (revision_is_hash(name) || git_repository_head(&head, repository) < 0 ||
        !git_reference_is_branch(head))
        return g_strdup("check the spelling, and that it has been pushed");
    return g_strdup_printf("push it, or name another, such as \"%s\"", git_reference_shorthand(head));
}

static gboolean not_found(Revision *revision, int status, const char *name, const char *where, GError **error)
{
    if (g_str_equal(name, "HEAD"))
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "%s has no commit on its default branch: push one, or name a branch", where);
    if (status == GIT_EAMBIGUOUS)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "several hashes in %s start with \"%s\": give more digits", where, name);
    if (status == GIT_EPEEL)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "\"%s\" in %s is not a commit: name a branch, tag or commit", name, where);
    g_autofree char *advice = advise_on_missing_ref(revision->repository, name);
    return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s has no branch, tag or commit \"%s\"; %s", where,
                       name, advice);
}

gboolean revision_find(Revision *revision, const char *name, const char *where, GError **error)
{
    name = name ? name : "HEAD";
    /* A branch that is named like a full hash must not replace the commit with that hash. */
    gboolean is_hash = revision_is_hash(name);
    int status = is_hash && strlen(name) == GIT_OID_HEXSZ ? GIT_ENOTFOUND : find_ref(revision, name);
    if (status == GIT_ENOTFOUND && (is_hash || strpbrk(name, "~^@")))
        status = find_object(revision, name);
    return status == 0 || not_found(revision, status, name, where, error);
}

gboolean revision_change(Revision *revision, const char *name, const char *where, GError **error)
{
    g_clear_pointer(&revision->commit, git_commit_free);
    g_clear_pointer(&revision->ref, g_free);
    int status = revision_is_hash(name) ? find_object(revision, name) : find_ref(revision, name);
    return status == 0 || not_found(revision, status, name, where, error);
}

gboolean revision_is_own(const Revision *revision)
{
    if (revision->ref &&
        (g_str_has_prefix(revision->ref, BRANCH_PREFIX) || g_str_has_prefix(revision->ref, TAG_PREFIX)))
        return TRUE;
    git_oid id;
    git_revwalk *walk = NULL;
    gboolean reachable = git_revwalk_new(&walk, revision->repository) == 0 &&
                         git_revwalk_push(walk, git_commit_id(revision->commit)) == 0 &&
                         git_revwalk_hide_glob(walk, "heads") == 0 &&
                         git_revwalk_hide_glob(walk, "tags") == 0 &&
                         git_revwalk_next(&id, walk) == GIT_ITEROVER;
    git_revwalk_free(walk);
    return reachable;
}

char *revision_default_branch(const Revision *revision, const char *last)
{
    git_repository *repository = revision->repository;
    g_autoptr(git_reference) branch = NULL;
    gboolean found = (last && !git_repository_is_bare(repository) &&
                      git_branch_lookup(&branch, repository, last, GIT_BRANCH_LOCAL) == 0) ||
                     (git_repository_head(&branch, repository) == 0 && git_reference_is_branch(branch));
    return found ? g_strdup(git_reference_name(branch) + strlen(BRANCH_PREFIX)) : NULL;
}

Source *revision_describe(const Revision *revision, const char *url)
{
    Source *source = source_new();
    source->url = g_strdup(url);
    source->subdirectory = revision_subdirectory(revision, url);
    source->time = TIME_WITHOUT_COMMIT;
    if (!revision->commit)
        return source;

    const char *message = git_commit_message(revision->commit);
    source->ref = g_strdup(revision->ref);
    source->commit = g_strdup(git_oid_tostr_s(git_commit_id(revision->commit)));
    source->subject = g_strndup(message, strcspn(message, "\r\n"));
    source->author = g_strdup(git_commit_author(revision->commit)->name);
    source->time = git_commit_time(revision->commit);
    return source;
}

char *revision_subdirectory(const Revision *revision, const char *path)
{
    const char *top = git_repository_workdir(revision->repository);
    g_autofree char *folder = top ? realpath(path, NULL) : NULL;
    if (!folder || !g_str_has_prefix(folder, top) || g_str_equal(folder + strlen(top), ".git"))
        return NULL;
    return g_strdup(folder + strlen(top));
}
