#include "runners/report/committed_files.h"

#include "matrix/model/each.h"
#include "matrix/triage/line_splitter.h"
#include "runners/report/file_walk.h"
#include "runners/system/fs.h"
#include "runners/system/untrusted_folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16L * 1024 * 1024)
/* More failed runs than this are not taken for printed logs. */
#define MAX_TEXTS 32

typedef struct {
    const CommittedFiles *files;
    GPtrArray *wanted; /* what has not been found yet */
} Search;

/* NULL unless it is a committed text file. */
static char *read_committed(const CommittedFiles *files, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtim.tv_nsec != 0 ||
        status.st_mtime > files->commit_time)
        return NULL;
    gsize length;
    g_autofree char *text =
        untrusted_folder_read(files->folder, path + strlen(files->folder), MAX_FILE_BYTES, &length, NULL);
    return text && strlen(text) == length ? g_steal_pointer(&text) : NULL;
}

static void search_files(const CommittedFiles *files, FileVisitor *visit, GPtrArray *wanted)
{
    file_walk(files->folder, visit, &(Search){files, wanted});
    const CommittedFiles rest = {files->set_aside, files->commit_time, NULL};
    if (rest.folder)
        file_walk(rest.folder, visit, &(Search){&rest, wanted});
}

static gboolean may_be_failed_log(const char *text)
{
    return strcasestr(text, "fail") != NULL;
}

static void append_line(gpointer lines, const Line *line, G_GNUC_UNUSED const Line *previous)
{
    g_string_append_c(g_string_append(lines, line->text), '\n');
}

/* Without colours and blank lines, as the output was read. */
static char *as_printed(const char *text)
{
    GString *lines = g_string_new(NULL);
    g_autofree LineSplitter *splitter = g_new(LineSplitter, 1);
    line_splitter_init(splitter, 1, append_line, lines);
    line_splitter_feed(splitter, text, strlen(text));
    line_splitter_finish(splitter);
    return g_string_free(lines, FALSE);
}

/* One line alone, such as "FAILED (failures=1)", is too common to be taken for a whole log. */
static gboolean holds(const char *file, const char *text)
{
    if (*text && strstr(file, text))
        return TRUE;
    for (const char *rest = text; (rest = strchr(rest, '\n')) && *++rest && strchr(rest, '\n')[1];)
        if (g_str_has_prefix(file, rest))
            return TRUE;
    return FALSE;
}

static void find_texts(const char *path, G_GNUC_UNUSED const char *name, gpointer context)
{
    const Search *search = context;
    g_autofree char *text = search->wanted->len ? read_committed(search->files, path) : NULL;
    if (!text || !may_be_failed_log(text))
        return;
    g_autofree char *lines = as_printed(text);
    for (guint i = search->wanted->len; i-- > 0;)
        if (holds(lines, search->wanted->pdata[i]))
            g_ptr_array_remove_index_fast(search->wanted, i);
}

gboolean committed_files_hold_all(const CommittedFiles *files, const GPtrArray *texts)
{
    if (texts->len > MAX_TEXTS)
        return FALSE;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_ptr_array_extend(wanted, (GPtrArray *)texts, NULL, NULL);
    search_files(files, find_texts, wanted);
    return wanted->len == 0;
}

/* The report adds "/subcase" to the name of a case, which may have a slash of its own. */
static gboolean is_decorated(const char *source, const char *reported)
{
    g_autofree char *name = g_strdup(reported);
    for (char *end = name + strlen(name); end; end = strrchr(name, '/')) {
        *end = '\0';
        g_autofree char *literal = g_regex_escape_string(name, -1);
        g_autofree char *pattern = g_strconcat(
            "\"", literal,
            "\"\\s*\\*[^{;]{0,500}?\\b(?:may_fail|should_fail|expected_failures)\\((?!false|0)", NULL);
        if (g_regex_match_simple(pattern, source, G_REGEX_RAW, 0))
            return TRUE;
    }
    return FALSE;
}

static void find_decorators(const char *path, const char *name, gpointer context)
{
    const Search *search = context;
    g_autofree char *source = NULL;
    EACH (JunitCase, test, search->wanted) {
        const char *slash = strrchr(test->doctest_file, '/');
        if (!g_str_equal(slash ? slash + 1 : test->doctest_file, name))
            continue;
        source = source ? source : read_committed(search->files, path);
        if (source && is_decorated(source, test->name + strlen(test->doctest_file) + 1))
            junit_case_expect_failure(test);
    }
}

void committed_files_mark_doctest_failures(const CommittedFiles *files, const GPtrArray *cases)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    EACH (JunitCase, test, cases)
        if (test->state == TEST_FAILED && test->doctest_file &&
            strlen(test->name) > strlen(test->doctest_file))
            g_ptr_array_add(wanted, test);
    if (wanted->len > 0)
        search_files(files, find_decorators, wanted);
}

typedef struct {
    const CommittedFiles *files;
    gboolean has_reports;
    GHashTable *built_sizes; /* of the inputs that are not committed */
    int count;
    GError *error;
} Selection;

static void add_built_size(const char *path, G_GNUC_UNUSED const char *name, gpointer sizes)
{
    struct stat status;
    if (lstat(path, &status) == 0 && status.st_mtim.tv_nsec != 0)
        g_hash_table_add(sizes, GSIZE_TO_POINTER(status.st_size));
}

/* Such as .cpp, .cu, .hpp, .inl and .ipp. */
static gboolean may_be_source(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot[1] && strchr("chitm", g_ascii_tolower(dot[1]));
}

/* A file is looked up by its name alone, so each gets a numbered folder. */
static gboolean save_copy(Selection *selection, const char *name, const char *text)
{
    g_autofree char *folder = g_strdup_printf("%s/%d", selection->files->set_aside, selection->count++);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GError **error = &selection->error;
    return (g_mkdir_with_parents(folder, 0700) == 0 || fs_fail(error, "make", folder)) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           (utimensat(AT_FDCWD, path, (struct timespec[2]){0}, 0) == 0 ||
            fs_fail(error, "set the time of", path));
}

static void select_file(const char *path, const char *name, gpointer context)
{
    Selection *selection = context;
    struct stat status;
    if (selection->error || lstat(path, &status) != 0)
        return;
    gboolean may_be_copied = g_hash_table_contains(selection->built_sizes, GSIZE_TO_POINTER(status.st_size));
    gboolean may_be_decorated = selection->has_reports && may_be_source(name);
    g_autofree char *text = may_be_copied || may_be_decorated ? read_committed(selection->files, path) : NULL;
    if (text && ((may_be_copied && may_be_failed_log(text)) ||
                 (may_be_decorated && (strstr(text, "may_fail(") || strstr(text, "should_fail(") ||
                                       strstr(text, "expected_failures(")))))
        save_copy(selection, name, text);
}

gboolean committed_files_set_aside(const CommittedFiles *files, const char *inputs, gboolean has_reports,
                                   GError **error)
{
    g_autoptr(GHashTable) built_sizes = g_hash_table_new(NULL, NULL);
    file_walk(inputs, add_built_size, built_sizes);
    Selection selection = {files, has_reports, built_sizes, 0, NULL};
    file_walk(files->folder, select_file, &selection);
    if (selection.error)
        g_propagate_error(error, selection.error);
    return !selection.error;
}
