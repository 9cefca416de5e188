#include "runners/checkout/git_dir.h"

#include <git2/sys/repository.h>
#include <string.h>

#include "matrix/model/error.h"

/* A few trees that refer to each other can expand to billions of files. */
#define MAX_FILES 1000000

static const char *const SETTINGS[][2] = {
    /* A copy has other inodes, owners and change times, and must still look clean. */
    {"core.checkStat", "minimal"},
    {"core.trustctime", "false"},
    /* The bytes of a file do not depend on who runs Heddle. */
    {"core.autocrlf", "false"},
    {"core.eol", "lf"},
    {"core.attributesFile", "/dev/null"},
    {"core.logAllRefUpdates", "false"},
    /* git treats this as a partial clone, so it accepts that older files are missing. */
    {"remote.origin.promisor", "true"},
    {"remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
    {"gc.auto", "0"},
    /* libgit2 looks for no delta in an object above this size. Looking for deltas doubles the time, and saves
     * only a fifth of the size. */
    {"pack.deltaCacheSize", "1"},
};

typedef struct {
    git_repository *from;
    git_repository *packer;
    git_packbuilder *pack;
    GHashTable *commits; /* git_oid */
    GString *shallow;    /* the commits whose parents `from` lacks */
    GString *tags;       /* in the format of packed-refs */
    guint files;         /* the number of files and folders in the tree that is being walked */
} PackContents;

static void pack_contents_clear(PackContents *contents)
{
    git_packbuilder_free(contents->pack);
    git_repository_free(contents->packer);
    g_hash_table_unref(contents->commits);
    g_string_free(contents->shallow, TRUE);
    g_string_free(contents->tags, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackContents, pack_contents_clear)

static guint hash_id(gconstpointer id)
{
    guint hash;
    memcpy(&hash, id, sizeof hash);
    return hash;
}

static gboolean same_id(gconstpointer a, gconstpointer b)
{
    return git_oid_equal(a, b);
}

static void enqueue_parents(PackContents *contents, const git_commit *commit, GQueue *queue)
{
    /* From 1.7 on, libgit2 hides the parents that a shallow clone lacks. Earlier, it fails to load them. */
    gboolean cut = git_commit_parentcount(commit) == 0 && strstr(git_commit_raw_header(commit), "\nparent ");
    for (guint i = 0; i < git_commit_parentcount(commit); i++) {
        const git_oid *id = git_commit_parent_id(commit, i);
        git_commit *parent = NULL;
        if (g_hash_table_contains(contents->commits, id))
            continue;
        if (git_commit_parent(&parent, commit, i) < 0) {
            cut = TRUE;
            continue;
        }
        g_hash_table_add(contents->commits, g_memdup2(id, sizeof *id));
        g_queue_push_tail(queue, parent);
    }
    if (cut)
        g_string_append_printf(contents->shallow, "%s\n", git_oid_tostr_s(git_commit_id(commit)));
}

/* Walks by hand, because libgit2's own walk fails in a shallow clone. */
static int select_commits(PackContents *contents, const git_commit *tip)
{
    GQueue queue = G_QUEUE_INIT;
    g_hash_table_add(contents->commits, g_memdup2(git_commit_id(tip), sizeof(git_oid)));
    enqueue_parents(contents, tip, &queue);
    int status = 0;
    while (status == 0 && queue.length) {
        g_autoptr(git_commit) commit = g_queue_pop_head(&queue);
        enqueue_parents(contents, commit, &queue);
        status = git_packbuilder_insert(contents->pack, git_commit_id(commit), NULL);
    }
    g_queue_clear_full(&queue, (GDestroyNotify)git_commit_free);
    return status;
}

static int select_tag(const char *name, git_oid *id, void *payload)
{
    PackContents *contents = payload;
    g_autoptr(git_object) object = NULL;
    g_autoptr(git_object) commit = NULL;
    if (git_object_lookup(&object, contents->from, id, GIT_OBJECT_ANY) < 0 ||
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0 ||
        !g_hash_table_contains(contents->commits, git_object_id(commit)))
        return 0;

    g_string_append_printf(contents->tags, "%s %s\n", git_oid_tostr_s(id), name);
    while (git_object_type(object) == GIT_OBJECT_TAG) {
        g_autoptr(git_object) tag = g_steal_pointer(&object);
        if (git_packbuilder_insert(contents->pack, git_object_id(tag), NULL) < 0 ||
            git_tag_target(&object, (const git_tag *)tag) < 0)
            return -1;
    }
    return 0;
}

static int select_files(G_GNUC_UNUSED const char *folder, const git_tree_entry *entry, void *payload)
{
    PackContents *contents = payload;
    if (++contents->files > MAX_FILES)
        return -1;
    if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
        return 0;
    /* A partial clone lacks some objects, which matters only if they must be written out. */
    git_packbuilder_insert(contents->pack, git_tree_entry_id(entry), git_tree_entry_name(entry));
    return 0;
}

static int select_tree(PackContents *contents, const git_commit *commit)
{
    g_autoptr(git_tree) tree = NULL;
    if (git_commit_tree(&tree, commit) < 0 ||
        git_packbuilder_insert(contents->pack, git_tree_id(tree), NULL) < 0)
        return -1;
    contents->files = 0;
    return git_tree_walk(tree, GIT_TREEWALK_PRE, select_files, contents);
}

/* The pack is made from the original's objects, but with the copy's settings. */
static int start_pack(PackContents *contents, git_repository *copy)
{
    g_autoptr(git_odb) objects = NULL;
    if (git_repository_odb(&objects, contents->from) < 0 ||
        git_repository_open_bare(&contents->packer, git_repository_path(copy)) < 0 ||
        git_repository_set_odb(contents->packer, objects) < 0)
        return -1;
    return git_packbuilder_new(&contents->pack, contents->packer);
}

static int select_objects(PackContents *contents, const git_commit *commit)
{
    if (git_packbuilder_insert(contents->pack, git_commit_id(commit), NULL) < 0 ||
        select_commits(contents, commit) < 0 || select_tree(contents, commit) < 0)
        return -1;
    /* Add the parents' files, for `git show` and `git diff HEAD^`. A shallow clone may have no parents. */
    for (guint i = 0; i < git_commit_parentcount(commit); i++) {
        g_autoptr(git_commit) parent = NULL;
        if (git_commit_parent(&parent, commit, i) == 0)
            select_tree(contents, parent);
    }
    return git_tag_foreach(contents->from, select_tag, contents);
}

static gboolean write_file(git_repository *repository, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(git_repository_path(repository), name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static gboolean mark_as_partial(git_repository *repository, const char *packs, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(packs, 0, error);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".pack")) {
            g_autofree char *marker =
                g_strdup_printf("objects/pack/%.*s.promisor", (int)strcspn(name, "."), name);
            return write_file(repository, marker, "", error);
        }
    return folder != NULL;
}

static gboolean copy_objects(const Revision *revision, git_repository *copy, GError **error)
{
    g_auto(PackContents) contents = {
        .from = revision->repository,
        .commits = g_hash_table_new_full(hash_id, same_id, g_free, NULL),
        .shallow = g_string_new(NULL),
        .tags = g_string_new(NULL),
    };
    g_autofree char *packs = g_build_filename(git_repository_path(copy), "objects", "pack", NULL);
    int status = start_pack(&contents, copy) < 0 ? -1 : select_objects(&contents, revision->commit);
    if (status < 0 && contents.files > MAX_FILES)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "a commit may have at most %d files and folders",
                           MAX_FILES);
    if (status < 0 || git_packbuilder_write(contents.pack, packs, 0, NULL, NULL) < 0)
        return libgit_fail(error, "cannot copy the history from %s", git_repository_path(contents.from));
    return mark_as_partial(copy, packs, error) &&
           write_file(copy, "packed-refs", contents.tags->str, error) &&
           (!contents.shallow->len || write_file(copy, "shallow", contents.shallow->str, error));
}

static int configure(git_repository *repository, const char *url)
{
    g_autoptr(git_config) config = NULL;
    git_transaction *transaction = NULL;
    int status = git_repository_config(&config, repository) < 0 ? -1 : git_config_lock(&transaction, config);
    for (gsize i = 0; status == 0 && i < G_N_ELEMENTS(SETTINGS); i++)
        status = git_config_set_string(config, SETTINGS[i][0], SETTINGS[i][1]);
    if (status == 0 && (status = git_config_set_string(config, "remote.origin.url", url)) == 0)
        status = git_transaction_commit(transaction);
    git_transaction_free(transaction);
    return status;
}

static int detach(git_repository *repository, const git_commit *commit)
{
    g_autoptr(git_tree) tree = NULL;
    g_autoptr(git_index) index = NULL;
    if (git_repository_set_head_detached(repository, git_commit_id(commit)) < 0 ||
        git_tree_lookup(&tree, repository, git_commit_tree_id(commit)) < 0 ||
        git_repository_index(&index, repository) < 0)
        return -1;
    return git_index_read_tree(index, tree);
}

git_repository *git_dir_create(const Revision *revision, const char *url, const char *folder, GError **error)
{
    g_autoptr(git_repository) copy = NULL;
    if (git_repository_init(&copy, folder, FALSE) < 0 || configure(copy, url) < 0) {
        libgit_fail(error, "cannot make a repository in %s", folder);
        return NULL;
    }
    if (!copy_objects(revision, copy, error))
        return NULL;
    if (detach(copy, revision->commit) < 0) {
        libgit_fail(error, "cannot check out %s", git_oid_tostr_s(git_commit_id(revision->commit)));
        return NULL;
    }
    return g_steal_pointer(&copy);
}
