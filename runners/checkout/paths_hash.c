#include "runners/checkout/paths_hash.h"

#include "matrix/model/path_filter.h"
#include "runners/checkout/commit_files.h"
#include "runners/shim/shim.h"

#include <string.h>

typedef struct {
    const git_tree *top;
    char *const *patterns;
    const char *project; /* the project's folder with a final slash, or "" */
    GChecksum *checksum;
    gboolean admitted_any;
    GPtrArray *links; /* the paths whose targets count; grows while they are added */
} Walk;

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* `entry` may be NULL. */
static void add_entry(GChecksum *checksum, const char *path, const git_tree_entry *entry)
{
    char mode[16];
    g_snprintf(mode, sizeof mode, "%o", entry ? git_tree_entry_filemode(entry) : 0);
    add_text(checksum, path);
    add_text(checksum, mode);
    add_text(checksum, entry ? git_oid_tostr_s(git_tree_entry_id(entry)) : "");
}

static void add_target(const Walk *walk, const char *path, const char *mount)
{
    g_autoptr(git_tree_entry) target = commit_files_resolve(walk->top, path, mount);
    add_entry(walk->checksum, path, target);
}

typedef struct {
    GPtrArray *links;
    GHashTable *searched; /* the paths of folders */
    const char *start;    /* the folder in which the search began, with a final slash, or "" */
} LinkSearch;

static int find_link(const char *folder, const git_tree_entry *entry, void *context)
{
    const LinkSearch *search = context;
    g_autofree char *path = g_strconcat(search->start, folder, git_tree_entry_name(entry), NULL);
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
        return !g_hash_table_add(search->searched, g_steal_pointer(&path));
    if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
        g_ptr_array_add(search->links, g_steal_pointer(&path));
    return 0;
}

/* The folder that `path` leads to, or NULL. */
static git_tree *open_folder(const Walk *walk, const char *path)
{
    g_autofree char *target = commit_files_follow(walk->top, path, SOURCE_MOUNT);
    git_object *folder = NULL;
    if (target && *target)
        git_object_lookup_bypath(&folder, (const git_object *)walk->top, target, GIT_OBJECT_TREE);
    else if (target)
        git_object_dup(&folder, (git_object *)walk->top);
    return (git_tree *)folder;
}

/* A folder's id covers all in it, apart from what its own links lead to. */
static gboolean add_link_targets(const Walk *walk)
{
    g_autoptr(GHashTable) searched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < walk->links->len; i++) {
        const char *link = walk->links->pdata[i];
        add_target(walk, link, SOURCE_MOUNT);
        g_autoptr(git_tree) folder = open_folder(walk, link);
        if (!folder)
            continue;
        add_text(walk->checksum, git_oid_tostr_s(git_tree_id(folder)));
        char *target = commit_files_follow(walk->top, link, SOURCE_MOUNT);
        g_autofree char *start = g_strconcat(target, *target ? "/" : "", NULL);
        if (g_hash_table_add(searched, target) &&
            git_tree_walk(folder, GIT_TREEWALK_PRE, find_link, &(LinkSearch){walk->links, searched, start}) !=
                0)
            return FALSE;
    }
    return TRUE;
}

/* Whether a pattern such as `include/cuda/a.h` may match through a link named `include`. */
static gboolean may_admit_through(const Walk *walk, const char *link, const char *own)
{
    if (!path_filter_may_admit_in(walk->patterns, own))
        return FALSE;
    g_autofree char *target = commit_files_follow(walk->top, link, SOURCE_MOUNT);
    g_autoptr(git_tree_entry) entry = commit_files_resolve(walk->top, link, SOURCE_MOUNT);
    return entry ? git_tree_entry_type(entry) != GIT_OBJECT_BLOB : target != NULL;
}

static gboolean steers_checkout(const char *name)
{
    return g_strv_contains((const char *[]){".gitattributes", ".gitmodules", ".lfsconfig", NULL}, name);
}

/* Returns 1 to pass over a folder. */
static int visit(const char *folder, const git_tree_entry *entry, void *context)
{
    Walk *walk = context;
    g_autofree char *path = g_strconcat(folder, git_tree_entry_name(entry), NULL);
    const char *own = g_str_has_prefix(path, walk->project) ? path + strlen(walk->project) : NULL;
    git_object_t type = git_tree_entry_type(entry);
    gboolean admitted = own && (type == GIT_OBJECT_BLOB ? path_filter_admits_file(walk->patterns, own)
                                                        : path_filter_may_admit_in(walk->patterns, own));
    if (type == GIT_OBJECT_TREE)
        return own && !admitted;
    gboolean is_link = git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK;
    if (own && !admitted && !steers_checkout(git_tree_entry_name(entry)) &&
        !(is_link && may_admit_through(walk, path, own)))
        return 0;
    walk->admitted_any |= admitted;
    add_entry(walk->checksum, path, entry);
    if (is_link)
        g_ptr_array_add(walk->links, g_steal_pointer(&path));
    return 0;
}

char *paths_hash_make(const Revision *revision, const Source *source, const Recipe *recipe,
                      const char *recipe_text, const char *recipe_file)
{
    g_autoptr(git_tree) top = NULL;
    if (!*recipe->paths || git_commit_tree(&top, revision->commit) < 0)
        return NULL;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *project = source->subdirectory ? g_strconcat(source->subdirectory, "/", NULL) : NULL;
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    Walk walk = {top, recipe->paths, project ? project : "", checksum, FALSE, links};
    /* A submodule's address may be relative to the project's. */
    add_text(checksum, source->url);
    add_text(checksum, recipe_text);
    g_autofree char *file = g_strconcat(walk.project, recipe_file_name(recipe_file), NULL);
    g_autofree char *lock = g_strconcat(walk.project, recipe_file_lock(recipe_file), NULL);
    /* No step reads these two. */
    add_target(&walk, file, NULL);
    add_target(&walk, lock, NULL);
    return git_tree_walk(top, GIT_TREEWALK_PRE, visit, &walk) == 0 && walk.admitted_any &&
                   add_link_targets(&walk)
               ? g_strdup(g_checksum_get_string(checksum))
               : NULL;
}
