#include "daemon/cli/run_reports.h"

#include "daemon/service/write_report.h"
#include "matrix/history/build_report.h"
#include "matrix/model/forge.h"
#include "matrix/verdict/junit_report.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* It makes no file, which would become a part of the working tree that is built. */
static gboolean check_path(const char *path, const char *option, GError **error)
{
    if (!path)
        return TRUE;
    g_autofree char *folder = g_path_get_dirname(path);
    gboolean is_folder = !*path || g_file_test(path, G_FILE_TEST_IS_DIR);
    return (!is_folder && access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE,
                       "%s cannot write \"%s\": %s; name a file in a folder that exists", option, path,
                       g_strerror(is_folder ? EISDIR : errno));
}

gboolean run_reports_check(const RunReports *files, GError **error)
{
    return check_path(files->markdown, "--markdown", error) && check_path(files->junit, "--junit", error);
}

/* Writes in place, since the path may be a pipe or /dev/stdout. */
static gboolean write_file(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fs_fail(error, "write", path);
    gboolean written = fputs(text, file) >= 0;
    return (fclose(file) == 0 && written) || fs_fail(error, "write", path);
}

static gboolean write_junit(const RunReports *files, const Build *build, GError **error)
{
    g_autofree char *xml = files->junit ? junit_report_write(build) : NULL;
    return !xml || write_file(files->junit, xml, error);
}

gboolean run_reports_write(const RunReports *files, const LocalRun *run, const Build *build,
                           const char *failure, GError **error)
{
    ReportRequest request = {.build = build->id,
                             .run_folder = local_run_folder(run),
                             .failure = build->state == BUILD_PASSED ? failure : NULL};
    Build shown = *build;
    if (request.failure) {
        shown.state = BUILD_FAILED;
        shown.reason = (char *)failure;
    }
    if (!files->markdown)
        return write_junit(files, &shown, error);
    g_autofree char *markdown = report_write(local_run_store(run), &request, NULL, error);
    return markdown && write_file(files->markdown, markdown, error) && write_junit(files, &shown, error);
}

void run_reports_write_error(const RunReports *files, const char *reason)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(Comparison) comparison = comparison_new(none, none);
    Build build = {.state = BUILD_ERROR, .reason = (char *)reason, .cells = none};
    g_autofree char *markdown = build_report_to_markdown(&(BuildReport){.name = FORGE_DEFAULT_CONTEXT,
                                                                        .build = &build,
                                                                        .cells = none,
                                                                        .comparison = comparison,
                                                                        .changes = none});
    if (files->markdown)
        write_file(files->markdown, markdown, NULL);
    write_junit(files, &build, NULL);
}
