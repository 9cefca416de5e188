#include "runners/report/report_files.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/untrusted_folder.h"

#include <glob.h>
#include <sys/stat.h>

struct ReportFiles {
    char *checkout;
    char *base; /* where the patterns start, with a final slash */
    char *const *patterns;
    GStrv secrets;
    GHashTable *old; /* the stamps of the files that were there before */
    gsize bytes;
    const char *in_folder; /* the pattern for the files of a folder */
    ReportParser *parse;
    gpointer context;
};

static void add_matches(GPtrArray *paths, const char *folder, const char *pattern, const char *in_folder)
{
    g_autofree char *literal = g_regex_escape_string(folder, -1);
    g_autofree char *full = g_strconcat(literal, pattern, NULL);
    glob_t found = {0};
    glob(full, GLOB_BRACE | GLOB_MARK, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++) {
        if (in_folder && g_str_has_suffix(found.gl_pathv[i], "/"))
            add_matches(paths, found.gl_pathv[i], in_folder, NULL);
        else
            g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    }
    globfree(&found);
}

static GPtrArray *expand(const ReportFiles *reports, const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    add_matches(paths, reports->base, pattern, reports->in_folder);
    return paths;
}

/* A text that changes whenever the file is written. NULL if the path does not lead to a file in the
 * checkout. */
static char *stamp(const ReportFiles *reports, const char *path, GError **error)
{
    g_autofree char *real =
        untrusted_folder_resolve(reports->checkout, path + strlen(reports->checkout), error);
    struct stat status = {0};
    if (!real)
        return NULL;
    stat(real, &status);
    return g_strdup_printf("%ld.%ld %s", (long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, real);
}

ReportFiles *report_files_expect(const char *checkout, const char *subdirectory, char *const *patterns,
                                 GStrv secrets)
{
    ReportFiles *reports = g_new(ReportFiles, 1);
    *reports = (ReportFiles){.checkout = g_strconcat(checkout, "/", NULL),
                             .base = g_strconcat(checkout, "/", subdirectory, "/", NULL),
                             .patterns = patterns,
                             .secrets = secrets,
                             .in_folder = "*.{xml,json}",
                             .old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (; patterns && *patterns; patterns++) {
        g_autoptr(GPtrArray) paths = expand(reports, *patterns);
        EACH (const char, path, paths) {
            char *old = stamp(reports, path, NULL);
            if (old)
                g_hash_table_add(reports->old, old);
        }
    }
    return reports;
}

void report_files_free(ReportFiles *reports)
{
    g_free(reports->checkout);
    g_free(reports->base);
    g_hash_table_unref(reports->old);
    g_free(reports);
}

static gboolean read_report(ReportFiles *reports, const char *path, GError **error)
{
    const char *name = path + strlen(reports->checkout);
    gsize length = 0;
    g_autoptr(GError) problem = NULL;
    g_autofree char *text =
        untrusted_folder_read(reports->checkout, name, REPORTS_MAX_BYTES - reports->bytes, &length, &problem);
    if (g_error_matches(problem, HEDDLE_ERROR, HEDDLE_ERROR_TOO_LARGE))
        return heddle_fail(
            error, HEDDLE_ERROR_TOO_LARGE,
            "%s takes the reports past their limit of %d MiB; keep the tests' output out of them", name,
            REPORTS_MAX_BYTES >> 20);
    if (!text) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    reports->bytes += length;
    return reports->parse(name, text, length, reports->context, error);
}

static gboolean read_pattern(ReportFiles *reports, const char *pattern, GHashTable *read, GError **error)
{
    g_autoptr(GPtrArray) paths = expand(reports, pattern);
    gboolean any = FALSE;
    EACH (const char, path, paths) {
        g_autofree char *now = stamp(reports, path, error);
        if (!now)
            return FALSE;
        if (g_hash_table_contains(reports->old, now))
            continue;
        any = TRUE;
        if (g_hash_table_add(read, g_steal_pointer(&now)) && !read_report(reports, path, error))
            return FALSE;
    }
    return any || heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "the step wrote no %s%s", pattern,
                              paths->len ? "; what is there is from before it" : "");
}

gboolean report_files_parse(ReportFiles *reports, ReportParser *parse, gpointer context, GError **error)
{
    reports->parse = parse;
    reports->context = context;
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *const *pattern = reports->patterns; pattern && *pattern; pattern++)
        if (!read_pattern(reports, *pattern, read, error))
            return FALSE;
    return TRUE;
}

typedef struct {
    GStrv secrets;
    GPtrArray *cases;
} JunitTarget;

static gboolean parse_junit(const char *name, const char *text, gsize length, gpointer context,
                            GError **error)
{
    const JunitTarget *target = context;
    return junit_parse(name, text, length, target->secrets, target->cases, error);
}

GPtrArray *report_files_read(ReportFiles *reports, GError **error)
{
    g_autoptr(GPtrArray) cases = junit_cases_new();
    reports->in_folder = "*.xml";
    return report_files_parse(reports, parse_junit, &(JunitTarget){reports->secrets, cases}, error)
               ? g_steal_pointer(&cases)
               : NULL;
}
