/* A mirror's refs are changed and read under the mirror's lock. Objects are never removed, so they are read
 * without the lock, and a commit that a force-push dropped can still be built. */
#include "runners/checkout/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "matrix/model/error.h"
#include "runners/checkout/fetch.h"
#include "runners/system/fs.h"

#define BRANCHES "+refs/heads/*:refs/heads/*"
#define TAGS "+refs/tags/*:refs/tags/*"
#define EVERY_REF "+refs/*:refs/*"
#define MAX_OPEN_FOLDERS 16

typedef struct {
    const CheckoutRequest *request;
    const RepoUrl *url;
    char *path;
    int lock;
} Mirror;

static void mirror_close(Mirror *mirror)
{
    if (mirror->lock >= 0)
        close(mirror->lock);
    g_free(mirror->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mirror, mirror_close)

static char *mirror_path(const CheckoutRequest *request, const RepoUrl *url)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url->text, -1);
    return g_strdup_printf("%s/%.32s.git", request->mirrors, hash);
}

/* Removes what a killed fetch leaves behind: libgit2's lock files and an incomplete pack. git allows no ref
 * to end in ".lock". */
static int remove_leftovers(const char *path, G_GNUC_UNUSED const struct stat *status, int kind,
                            G_GNUC_UNUSED struct FTW *position)
{
    if (kind == FTW_F && (g_str_has_suffix(path, ".lock") || strstr(path, "/objects/pack/pack_git2_")))
        unlink(path);
    return 0;
}

/* Makes the mirror under another name first, so that a mirror that exists is complete. */
static gboolean create(const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    fs_remove(draft, NULL);
    g_autoptr(git_repository) repository = NULL;
    if (git_repository_init(&repository, draft, TRUE) < 0)
        return libgit_fail(error, "cannot make the mirror %s", path);
    return rename(draft, path) == 0 || fs_fail(error, "make the mirror", path);
}

static gboolean mirror_open(Mirror *mirror, GError **error)
{
    mirror->path = mirror_path(mirror->request, mirror->url);
    g_autofree char *lock = g_strconcat(mirror->path, ".lock", NULL);
    if (g_mkdir_with_parents(mirror->request->mirrors, 0700) < 0 ||
        (mirror->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        TEMP_FAILURE_RETRY(flock(mirror->lock, LOCK_EX)) < 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot lock %s: %s", lock, g_strerror(errno));

    futimens(mirror->lock, NULL); /* tells retention that the mirror is in use */
    if (!g_file_test(mirror->path, G_FILE_TEST_EXISTS))
        return create(mirror->path, error);
    nftw(mirror->path, remove_leftovers, MAX_OPEN_FOLDERS, FTW_PHYS);
    return TRUE;
}

static Revision *look_up(const Mirror *mirror, const char *name, GError **error)
{
    g_autoptr(Revision) revision = g_new0(Revision, 1);
    if (git_repository_open_bare(&revision->repository, mirror->path) < 0) {
        libgit_fail(error, "the mirror %s is damaged, and will be made anew if you delete it", mirror->path);
        return NULL;
    }
    return revision_find(revision, name, mirror->url->text, error) ? g_steal_pointer(&revision) : NULL;
}

static gboolean update(const Mirror *mirror, const char *also, GError **error)
{
    const char *usual[] = {BRANCHES, TAGS, also, NULL}, *all[] = {EVERY_REF, NULL};
    return fetch_refs(mirror->request, mirror->url, mirror->path, g_strcmp0(also, EVERY_REF) ? usual : all,
                      error);
}

/* For a ref that is neither a branch nor a tag, such as refs/pull/7/head or pull/7/head. */
static char *refspec_for(const char *name)
{
    if (!name)
        return NULL;
    g_autofree char *full = g_strconcat(g_str_has_prefix(name, "refs/") ? "" : "refs/", name, NULL);
    char normal[GIT_PATH_MAX];
    if (g_str_has_prefix(full, "refs/heads/") || g_str_has_prefix(full, "refs/tags/") ||
        git_reference_normalize_name(normal, sizeof normal, full, GIT_REFERENCE_FORMAT_NORMAL) < 0)
        return NULL;
    return g_strdup_printf("+%s:%s", normal, normal);
}

/* Finds a commit that no branch or tag reaches. Some servers send a commit by its hash, which is cheap. Other
 * servers send it only through a ref, which may belong to any pull request. */
static Revision *find_unreferenced_commit(const Mirror *mirror, const char *hash, GError **error)
{
    Revision *revision = NULL;
    const char *by_hash[] = {hash, NULL};
    if (strlen(hash) == GIT_OID_HEXSZ &&
        fetch_refs(mirror->request, mirror->url, mirror->path, by_hash, NULL) &&
        (revision = look_up(mirror, hash, NULL)))
        return revision;
    return update(mirror, EVERY_REF, error) ? look_up(mirror, hash, error) : NULL;
}

static Revision *fetch_and_find(const Mirror *mirror, const char *name, GError **error)
{
    g_autofree char *refspec = refspec_for(name);
    if (!update(mirror, refspec, error))
        return NULL;
    if (!name || !revision_is_hash(name))
        return look_up(mirror, name, error);
    Revision *revision = look_up(mirror, name, NULL);
    return revision ? revision : find_unreferenced_commit(mirror, name, error);
}

static Revision *find_in_place(const char *path, unsigned flags, const char *name, GError **error)
{
    g_autoptr(Revision) revision = g_new0(Revision, 1);
    if (access(path, R_OK | X_OK) < 0) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read %s: %s. Check the path", path,
                    g_strerror(errno));
        return NULL;
    }
    int status = git_repository_open_ext(&revision->repository, path, flags, NULL);
    if (status == GIT_ENOTFOUND)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                    "%s is not a git repository, so it has no commit to build: check the path, or run "
                    "`git init` and commit there",
                    path);
    else if (status < 0)
        libgit_fail(error, "cannot open %s", path);
    return status == 0 && revision_find(revision, name, path, error) ? g_steal_pointer(&revision) : NULL;
}

Revision *mirror_find(const CheckoutRequest *request, const RepoUrl *url, const char *name, GError **error)
{
    if (url->transport == TRANSPORT_PATH)
        return find_in_place(url->text, 0, name, error);
    g_auto(Mirror) mirror = {request, url, .lock = -1};
    return mirror_open(&mirror, error) ? fetch_and_find(&mirror, name, error) : NULL;
}

Revision *mirror_find_commit(const CheckoutRequest *request, const RepoUrl *url, const git_oid *id,
                             GError **error)
{
    char hash[GIT_OID_HEXSZ + 1];
    git_oid_tostr(hash, sizeof hash, id);
    if (url->transport == TRANSPORT_PATH)
        return find_in_place(url->text, GIT_REPOSITORY_OPEN_NO_SEARCH, hash, error);

    g_auto(Mirror) mirror = {request, url, .lock = -1};
    if (!mirror_open(&mirror, error))
        return NULL;
    Revision *revision = look_up(&mirror, hash, NULL);
    return revision ? revision : fetch_and_find(&mirror, hash, error);
}
