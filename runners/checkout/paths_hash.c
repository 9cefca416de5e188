#include "runners/checkout/paths_hash.h"

#include "matrix/model/path_filter.h"
#include "runners/checkout/commit_files.h"

#include <string.h>

typedef struct {
    const git_tree *top;
    char *const *patterns;
    const char *project; /* the project's folder with a final slash, or "" */
    GChecksum *checksum;
    gboolean admitted_any;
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

static void add_target(const Walk *walk, const char *path)
{
    g_autoptr(git_tree_entry) target = commit_files_resolve(walk->top, path);
    add_entry(walk->checksum, path, target);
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
    if (own && !admitted && !steers_checkout(git_tree_entry_name(entry)))
        return 0;
    walk->admitted_any |= admitted;
    add_entry(walk->checksum, path, entry);
    if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
        add_target(walk, path);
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
    Walk walk = {top, recipe->paths, project ? project : "", checksum, FALSE};
    /* A submodule's address may be relative to the project's. */
    add_text(checksum, source->url);
    add_text(checksum, recipe_text);
    g_autofree char *file = g_strconcat(walk.project, recipe_file_name(recipe_file), NULL);
    g_autofree char *lock = g_strconcat(walk.project, recipe_file_lock(recipe_file), NULL);
    add_target(&walk, file);
    add_target(&walk, lock);
    return git_tree_walk(top, GIT_TREEWALK_PRE, visit, &walk) == 0 && walk.admitted_any
               ? g_strdup(g_checksum_get_string(checksum))
               : NULL;
}
