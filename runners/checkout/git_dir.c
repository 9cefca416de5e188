#include "runners/checkout/git_dir.h"

#include <string.h>

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/checkout/object_writer.h"

/* A few trees that refer to each other can expand to billions of files. */
#define MAX_FILES 1000000
/* As the answer to git_tree_walk. */
#define SKIP_FOLDER 1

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
};

typedef struct {
    git_repository *from;
    git_odb *objects;      /* of `from` */
    GPtrArray *selected;   /* git_oid, in a fixed order */
    GHashTable *unwritten; /* those of them that are still to be written */
    GHashTable *commits;   /* git_oid */
    GString *shallow;      /* the commits whose parents `from` lacks */
    GString *tags;         /* in the format of packed-refs */
    guint files;           /* the number of files and folders in the commit */
    char *refused;         /* the path of an entry whose name git does not allow */
} Selection;

static void selection_clear(Selection *selection)
{
    g_free(selection->refused);
    git_odb_free(selection->objects);
    g_hash_table_unref(selection->unwritten);
    g_ptr_array_unref(selection->selected);
    g_hash_table_unref(selection->commits);
    g_string_free(selection->shallow, TRUE);
    g_string_free(selection->tags, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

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

/* Returns whether the object was not selected yet. */
static gboolean select_object(Selection *selection, const git_oid *id)
{
    if (g_hash_table_contains(selection->unwritten, id))
        return FALSE;
    git_oid *own = g_memdup2(id, sizeof *id);
    g_ptr_array_add(selection->selected, own);
    return g_hash_table_add(selection->unwritten, own);
}

static void enqueue_parents(Selection *selection, const git_commit *commit, GQueue *queue)
{
    /* From 1.7 on, libgit2 hides the parents that a shallow clone lacks. Earlier, it fails to load them. */
    gboolean cut = git_commit_parentcount(commit) == 0 && strstr(git_commit_raw_header(commit), "\nparent ");
    for (guint i = 0; i < git_commit_parentcount(commit); i++) {
        const git_oid *id = git_commit_parent_id(commit, i);
        git_commit *parent = NULL;
        if (g_hash_table_contains(selection->commits, id))
            continue;
        if (git_commit_parent(&parent, commit, i) < 0) {
            cut = TRUE;
            continue;
        }
        g_hash_table_add(selection->commits, g_memdup2(id, sizeof *id));
        g_queue_push_tail(queue, parent);
    }
    if (cut)
        g_string_append_printf(selection->shallow, "%s\n", git_oid_tostr_s(git_commit_id(commit)));
}

/* Walks by hand, because libgit2's own walk fails in a shallow clone. */
static void select_commits(Selection *selection, const git_commit *tip)
{
    GQueue queue = G_QUEUE_INIT;
    g_hash_table_add(selection->commits, g_memdup2(git_commit_id(tip), sizeof(git_oid)));
    enqueue_parents(selection, tip, &queue);
    while (queue.length) {
        g_autoptr(git_commit) commit = g_queue_pop_head(&queue);
        enqueue_parents(selection, commit, &queue);
        select_object(selection, git_commit_id(commit));
    }
}

static int select_tag(const char *name, git_oid *id, void *payload)
{
    Selection *selection = payload;
    g_autoptr(git_object) object = NULL;
    g_autoptr(git_object) commit = NULL;
    if (git_object_lookup(&object, selection->from, id, GIT_OBJECT_ANY) < 0 ||
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0 ||
        !g_hash_table_contains(selection->commits, git_object_id(commit)))
        return 0;

    g_string_append_printf(selection->tags, "%s %s\n", git_oid_tostr_s(id), name);
    while (git_object_type(object) == GIT_OBJECT_TAG) {
        g_autoptr(git_object) tag = g_steal_pointer(&object);
        select_object(selection, git_object_id(tag));
        if (git_tag_target(&object, (const git_tag *)tag) < 0)
            return -1;
    }
    return 0;
}

static gboolean is_allowed_name(const char *name)
{
    return !strchr(name, '/') && !g_str_equal(name, ".") && !g_str_equal(name, "..") &&
           g_ascii_strcasecmp(name, ".git") != 0;
}

static int select_files(const char *folder, const git_tree_entry *entry, void *payload)
{
    Selection *selection = payload;
    if (++selection->files > MAX_FILES)
        return -1;
    if (!is_allowed_name(git_tree_entry_name(entry))) {
        selection->refused = g_strconcat(folder, git_tree_entry_name(entry), NULL);
        return -1;
    }
    if (git_tree_entry_type(entry) != GIT_OBJECT_COMMIT)
        select_object(selection, git_tree_entry_id(entry));
    return 0;
}

/* For a parent's tree, which shares most of its folders with the commit's. */
static int select_other_files(G_GNUC_UNUSED const char *folder, const git_tree_entry *entry, void *payload)
{
    gboolean is_new =
        git_tree_entry_type(entry) != GIT_OBJECT_COMMIT && select_object(payload, git_tree_entry_id(entry));
    return is_new ? 0 : SKIP_FOLDER;
}

static int select_tree(Selection *selection, const git_commit *commit, git_treewalk_cb select)
{
    g_autoptr(git_tree) tree = NULL;
    if (git_commit_tree(&tree, commit) < 0)
        return -1;
    select_object(selection, git_tree_id(tree));
    return git_tree_walk(tree, GIT_TREEWALK_PRE, select, selection);
}

static int select_objects(Selection *selection, const git_commit *commit)
{
    select_object(selection, git_commit_id(commit));
    select_commits(selection, commit);
    if (select_tree(selection, commit, select_files) < 0)
        return -1;
    /* Add the parents' files, for `git show` and `git diff HEAD^`. A shallow clone may have no parents. */
    for (guint i = 0; i < git_commit_parentcount(commit); i++) {
        g_autoptr(git_commit) parent = NULL;
        if (git_commit_parent(&parent, commit, i) == 0)
            select_tree(selection, parent, select_other_files);
    }
    return git_tag_foreach(selection->from, select_tag, selection);
}

static gboolean write_file(git_repository *repository, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(git_repository_path(repository), name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

/* Leaves `object` NULL if a partial clone lacks it, which matters only if its file must be written. */
static gboolean copy_object(Selection *selection, ObjectWriter *writer, const git_oid *id,
                            git_odb_object **object, GError **error)
{
    /* Like git's checkout, trust zlib's checksum. SHA-1 would take most of the time. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, FALSE);
    int status = git_odb_read(object, selection->objects, id);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, TRUE);
    if (g_hash_table_remove(selection->unwritten, id) && status == 0)
        object_writer_add(writer, *object);
    return status == 0 || status == GIT_ENOTFOUND ||
           libgit_fail(error, "cannot copy the history from %s", git_repository_path(selection->from));
}

static gboolean write_objects(Selection *selection, const char *folder, git_index *index,
                              const EntryVisitor *visitor, GError **error)
{
    g_autoptr(ObjectWriter) writer = object_writer_new(folder, error);
    if (!writer)
        return FALSE;
    for (gsize i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        g_autoptr(git_odb_object) blob = NULL;
        if (entry->mode != GIT_FILEMODE_COMMIT && !copy_object(selection, writer, &entry->id, &blob, error))
            return FALSE;
        if (blob && git_odb_object_type(blob) != GIT_OBJECT_BLOB)
            return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the commit is damaged: %s names a %s",
                               entry->path, git_object_type2string(git_odb_object_type(blob)));
        if (visitor && !visitor->visit(entry, blob, visitor->context, error))
            return FALSE;
    }
    EACH (const git_oid, id, selection->selected) {
        g_autoptr(git_odb_object) object = NULL;
        if (g_hash_table_contains(selection->unwritten, id) &&
            !copy_object(selection, writer, id, &object, error))
            return FALSE;
    }
    return object_writer_finish(writer, error);
}

static gboolean copy_objects(const Revision *revision, git_repository *copy, const EntryVisitor *visitor,
                             GError **error)
{
    g_auto(Selection) selection = {
        .from = revision->repository,
        .selected = g_ptr_array_new_with_free_func(g_free),
        .unwritten = g_hash_table_new(hash_id, same_id),
        .commits = g_hash_table_new_full(hash_id, same_id, g_free, NULL),
        .shallow = g_string_new(NULL),
        .tags = g_string_new(NULL),
    };
    int status = select_objects(&selection, revision->commit);
    if (selection.refused)
        return heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                           "the commit has the invalid path %s, which git refuses too: remove it",
                           selection.refused);
    if (status < 0 && selection.files > MAX_FILES)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "a commit may have at most %d files and folders",
                           MAX_FILES);
    if (status < 0 || git_repository_odb(&selection.objects, selection.from) < 0)
        return libgit_fail(error, "cannot copy the history from %s", git_repository_path(selection.from));
    g_autoptr(git_tree) tree = NULL;
    g_autoptr(git_index) index = NULL;
    if (git_commit_tree(&tree, revision->commit) < 0 || git_repository_index(&index, copy) < 0 ||
        git_index_read_tree(index, tree) < 0)
        return libgit_fail(error, "cannot check out %s", git_oid_tostr_s(git_commit_id(revision->commit)));
    g_autofree char *folder = g_build_filename(git_repository_path(copy), "objects", NULL);
    return write_objects(&selection, folder, index, visitor, error) &&
           write_file(copy, "packed-refs", selection.tags->str, error) &&
           (!selection.shallow->len || write_file(copy, "shallow", selection.shallow->str, error));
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

git_repository *git_dir_create(const Revision *revision, const char *url, const char *folder,
                               const EntryVisitor *visitor, GError **error)
{
    g_autoptr(git_repository) copy = NULL;
    if (git_repository_init(&copy, folder, FALSE) < 0 || configure(copy, url) < 0) {
        libgit_fail(error, "cannot make a repository in %s", folder);
        return NULL;
    }
    if (!copy_objects(revision, copy, visitor, error))
        return NULL;
    if (git_repository_set_head_detached(copy, git_commit_id(revision->commit)) < 0) {
        libgit_fail(error, "cannot check out %s", git_oid_tostr_s(git_commit_id(revision->commit)));
        return NULL;
    }
    return g_steal_pointer(&copy);
}
