#include "runners/job/steps/tracked_files.h"

#include "matrix/model/each.h"
#include "runners/job/workspace.h"
#include "runners/report/file_walk.h"
#include "runners/shim/record_format.h"
#include "runners/system/untrusted_folder.h"

/* In a seed: paths from the checkout's top, each with a slash before it and a NUL after it. */
#define TRACKED_LIST "tracked-files"
#define MAX_SOURCE_BYTES (64L * 1024 * 1024)

typedef struct {
    GString *list;
    gsize top_length;
} Listing;

static void add_to_listing(const char *path, G_GNUC_UNUSED const char *name, gpointer context)
{
    const Listing *listing = context;
    g_string_append_c(g_string_append(listing->list, path + listing->top_length), '\0');
}

static GString *list_checkout(const char *seed)
{
    g_autofree char *top = g_build_filename(seed, WORKSPACE_SOURCE, NULL);
    Listing listing = {g_string_new(NULL), strlen(top)};
    file_walk(top, add_to_listing, &listing);
    return listing.list;
}

gboolean tracked_files_save(const char *seed, GError **error)
{
    g_autofree char *path = g_build_filename(seed, TRACKED_LIST, NULL);
    /* A fetch that is run again finds what its first run left. */
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GString) list = list_checkout(seed);
    return g_file_set_contents_full(path, list->str, (gssize)list->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

/* With no fetch step, the seed is still the commit. */
static GString *load_list(const char *seed)
{
    g_autofree char *path = g_build_filename(seed, TRACKED_LIST, NULL);
    g_autofree char *saved = NULL;
    gsize length;
    return g_file_get_contents(path, &saved, &length, NULL) ? g_string_new_len(saved, (gssize)length)
                                                            : list_checkout(seed);
}

static gboolean has_hash(const char *seed, const char *path, guint64 hash)
{
    g_autofree char *top = g_build_filename(seed, WORKSPACE_SOURCE, NULL);
    gsize length;
    g_autofree char *text = untrusted_folder_read(top, path + 1, MAX_SOURCE_BYTES, &length, NULL);
    return text && record_hash(text, length) == hash;
}

/* A build may copy k.cpp to k.cu or to k.cpp.cu, so that nvcc takes it for CUDA. */
static char *name_without_endings(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return g_strndup(name, strcspn(name, "."));
}

/* `namesakes` are the tracked paths with the source's name, whatever their endings. */
static const char *find_original(const char *seed, const char *checkout, const GPtrArray *namesakes,
                                 const Compile *compile)
{
    const char *own = g_str_has_prefix(compile->source, checkout) ? compile->source + strlen(checkout) : "";
    EACH (const char, path, namesakes)
        if (g_str_equal(path, own))
            return path;
    EACH (const char, path, namesakes)
        if (has_hash(seed, path, compile->source_hash))
            return path;
    return NULL;
}

void tracked_files_mark(const char *seed, const char *checkout, const GPtrArray *compiles)
{
    g_autoptr(GString) list = load_list(seed);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (char *path = list->str; path < list->str + list->len && *path == '/'; path += strlen(path) + 1) {
        g_autofree char *name = name_without_endings(path);
        if (!g_hash_table_contains(by_name, name))
            g_hash_table_insert(by_name, g_strdup(name), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, name), path);
    }
    EACH (Compile, compile, compiles) {
        g_autofree char *name = name_without_endings(compile->source);
        const GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
        const char *original = namesakes ? find_original(seed, checkout, namesakes, compile) : NULL;
        compile->tracked = original ? g_strconcat(checkout, original, NULL) : NULL;
    }
}
