#include "runners/checkout/file_writer.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/checkout/blob_queue.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_PATTERNS 100

/* A copy, since a failed checkout frees its index while the thread still runs. */
typedef struct {
    guint32 mode;
    char path[];
} Entry;

struct FileWriter {
    BlobQueue *queue;
    GPtrArray *entries; /* the queue's items */
    /* The rest belongs to the queue's thread, until that has ended. */
    char *top;
    char *folder; /* that of the last entry, as "" or "a/b/" */
    int opened;   /* that folder, or -1 */
    /* Patterns for a file's own name. They match at least every file that is converted. */
    GPtrArray *patterns;
};

static const char *own_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* git_dir_create has already refused ".", ".." and ".git" in a path. */
static gboolean enter_folder(FileWriter *writer, const char *path, gsize length)
{
    if (writer->folder && strlen(writer->folder) == length && g_str_has_prefix(path, writer->folder))
        return TRUE;
    g_free(writer->folder);
    writer->folder = g_strndup(path, length);
    if (writer->opened >= 0)
        close(writer->opened);
    writer->opened = open(writer->top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(GStrv) names = g_strsplit(writer->folder, "/", 0);
    for (GStrv name = names; writer->opened >= 0 && *name && name[1]; name++) {
        int parent = writer->opened;
        writer->opened = mkdirat(parent, *name, 0755) == 0 || errno == EEXIST
                             ? openat(parent, *name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                             : -1;
        close(parent);
    }
    return writer->opened >= 0;
}

static gboolean write_file(int folder, const char *name, mode_t mode, git_odb_object *blob)
{
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return FALSE;
    const char *data = git_odb_object_data(blob), *end = data + git_odb_object_size(blob);
    for (ssize_t written; data < end && (written = write(file, data, end - data)) > 0;)
        data += written;
    return close(file) == 0 && data == end;
}

static gboolean create(int folder, const Entry *entry, git_odb_object *blob)
{
    const char *name = own_name(entry->path);
    if (!blob)
        return mkdirat(folder, name, 0755) == 0;
    if (!S_ISLNK(entry->mode))
        return write_file(folder, name, entry->mode & S_IXUSR ? 0755 : 0644, blob);
    g_autofree char *text = g_strndup(git_odb_object_data(blob), git_odb_object_size(blob));
    return symlinkat(text, folder, name) == 0;
}

/* Under a checkout's settings, only `eol=crlf` and `ident` change a file. A line that defines a macro, or
 * whose pattern is not plain, counts as matching every file. */
static void note_patterns(FileWriter *writer, git_odb_object *attributes)
{
    g_autofree char *text = g_strndup(git_odb_object_data(attributes), git_odb_object_size(attributes));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (GStrv line = lines; *line && writer->patterns->len <= MAX_PATTERNS; line++) {
        if (*g_strchug(*line) == '#' || !(strcasestr(*line, "crlf") || strcasestr(*line, "ident")))
            continue;
        gsize length = strspn(*line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "*?/._-+");
        gboolean plain = (*line)[length] == ' ' || (*line)[length] == '\t';
        (*line)[length] = '\0';
        const char *name = own_name(*line);
        g_ptr_array_add(writer->patterns, g_strdup(plain && *name && !strstr(name, "**") ? name : "*"));
    }
}

static gboolean write_entry(git_odb_object *blob, gconstpointer item, gpointer context, GError **error)
{
    FileWriter *writer = context;
    const Entry *entry = item;
    const char *name = own_name(entry->path);
    gboolean is_attributes = blob && g_ascii_strcasecmp(name, ".gitattributes") == 0;
    if (S_ISLNK(entry->mode) && g_ascii_strcasecmp(name, ".gitmodules") == 0)
        return heddle_fail(error, HEDDLE_ERROR_FORBIDDEN,
                           "%s is a symbolic link, which git refuses too: commit it as a file", entry->path);
    /* libgit2 reads the attributes through a link. */
    if (is_attributes && S_ISLNK(entry->mode))
        g_ptr_array_add(writer->patterns, g_strdup("*"));
    else if (is_attributes)
        note_patterns(writer, blob);
    /* Where the file system ignores case, the later of two names stays, as with git. */
    return (enter_folder(writer, entry->path, name - entry->path) &&
            (create(writer->opened, entry, blob) ||
             (errno == EEXIST && unlinkat(writer->opened, name, 0) == 0 &&
              create(writer->opened, entry, blob)))) ||
           fs_fail(error, "check out", entry->path);
}

FileWriter *file_writer_new(const char *folder)
{
    FileWriter *writer = g_new(FileWriter, 1);
    *writer = (FileWriter){.queue = blob_queue_new(write_entry, writer),
                           .entries = g_ptr_array_new_with_free_func(g_free),
                           .top = g_strdup(folder),
                           .opened = -1,
                           .patterns = g_ptr_array_new_with_free_func(g_free)};
    return writer;
}

void file_writer_free(FileWriter *writer)
{
    blob_queue_free(writer->queue);
    if (writer->opened >= 0)
        close(writer->opened);
    g_ptr_array_unref(writer->entries);
    g_ptr_array_unref(writer->patterns);
    g_free(writer->folder);
    g_free(writer->top);
    g_free(writer);
}

void file_writer_add(FileWriter *writer, const git_index_entry *entry, git_odb_object *blob)
{
    gsize size = strlen(entry->path) + 1;
    Entry *own = g_malloc(sizeof *own + size);
    own->mode = entry->mode;
    memcpy(own->path, entry->path, size);
    g_ptr_array_add(writer->entries, own);
    blob_queue_push(writer->queue, blob, own);
}

static gboolean may_be_converted(const FileWriter *writer, const git_index_entry *entry)
{
    if (!S_ISREG(entry->mode))
        return FALSE;
    EACH (const char, pattern, writer->patterns)
        if (fnmatch(pattern, own_name(entry->path), FNM_CASEFOLD) == 0)
            return TRUE;
    return writer->patterns->len > MAX_PATTERNS;
}

gboolean file_writer_finish(FileWriter *writer, git_repository *repository, git_index *index, GError **error)
{
    if (!blob_queue_finish(writer->queue, error))
        return FALSE;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (gsize i = 0; writer->patterns->len > 0 && i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        const char *name = own_name(entry->path);
        /* libgit2 would take the file for one that needs no change. */
        if (may_be_converted(writer, entry) && enter_folder(writer, entry->path, name - entry->path) &&
            unlinkat(writer->opened, name, 0) == 0)
            g_ptr_array_add(paths, (char *)entry->path);
    }
    git_checkout_options options;
    git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION);
    options.checkout_strategy = GIT_CHECKOUT_FORCE | GIT_CHECKOUT_NO_REFRESH |
                                GIT_CHECKOUT_DONT_UPDATE_INDEX | GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH;
    options.paths = (git_strarray){(char **)paths->pdata, paths->len};
    return paths->len == 0 || git_checkout_index(repository, index, &options) == 0 ||
           libgit_fail(error, "cannot convert the files that .gitattributes names");
}
