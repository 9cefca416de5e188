#include "runners/report/program_logs.h"

#include "matrix/model/each.h"
#include "matrix/model/secret_mask.h"
#include "runners/report/ctest_log.h"
#include "runners/report/ctest_properties.h"
#include "runners/report/file_walk.h"
#include "runners/report/junit.h"
#include "runners/report/meson_log.h"
#include "runners/system/fs.h"
#include "runners/system/untrusted_folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BANNER "Test project "
#define LOG_FOLDER "/Testing/Temporary"
#define MESON_LAST_LINE "Full log written to "
#define MESON_FOLDER "/meson-logs"
#define MAX_LOG_BYTES (1L << 30)
#define BUFFER_BYTES (256L * 1024)

struct ProgramLogs {
    char *workspace;
    const TriageRules *rules;
    GStrv secrets;
    struct timespec start; /* by the clock of the workspace's file system */
    GHashTable *mounts;    /* the path that the step sees -> the folder in the workspace */
    LineSplitter splitter;
    GHashTable *read; /* the stamps of the logs that have been read */
    GPtrArray *programs;
};

static gboolean is_new(ProgramLogs *logs, const struct stat *status)
{
    const struct timespec *time = &status->st_mtim, *start = &logs->start;
    if (!S_ISREG(status->st_mode) ||
        (time->tv_sec != start->tv_sec ? time->tv_sec < start->tv_sec : time->tv_nsec < start->tv_nsec))
        return FALSE;
    return g_hash_table_add(logs->read, g_strdup_printf("%lu %ld.%ld", (unsigned long)status->st_ino,
                                                        (long)time->tv_sec, time->tv_nsec));
}

static GPtrArray *parse(const ProgramLogs *logs, int file)
{
    CtestLog *log = ctest_log_new(logs->rules);
    g_autoptr(SecretMask) mask = secret_mask_new(logs->secrets, ctest_log_feed, log);
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    for (gssize length, total = 0; total < MAX_LOG_BYTES && (length = read(file, buffer, BUFFER_BYTES)) > 0;
         total += length)
        secret_mask_feed(buffer, length, mask);
    secret_mask_flush(mask);
    return ctest_log_finish(log);
}

static void mark_will_fail(const GPtrArray *programs, const char *build_folder)
{
    g_autoptr(GHashTable) will_fail = NULL;
    EACH (TestProgram, program, programs) {
        if (!program->passed || !program->runners->failure.text)
            continue;
        will_fail = will_fail ? will_fail : ctest_properties_read_will_fail(build_folder);
        program->meant_to_fail |= g_hash_table_contains(will_fail, program->name);
    }
}

/* In a dashboard's run, the name has the dashboard's tag. */
static gboolean is_ctest_log_name(const char *name)
{
    return g_str_equal(name, "LastTest.log") ||
           (g_str_has_prefix(name, "LastTest_") && g_str_has_suffix(name, ".log"));
}

/* With --setup or --wrapper, the name has theirs. */
static gboolean is_meson_log_name(const char *name)
{
    return g_str_has_prefix(name, "testlog") && g_str_has_suffix(name, ".json");
}

static GPtrArray *read_ctest_log(const ProgramLogs *logs, int file, const char *folder)
{
    GPtrArray *programs = parse(logs, file);
    g_autofree char *build_folder = g_strndup(folder, strlen(folder) - strlen(LOG_FOLDER));
    mark_will_fail(programs, build_folder);
    return programs;
}

static void read_log(const char *path, const char *name, gpointer context)
{
    ProgramLogs *logs = context;
    gboolean of_meson = is_meson_log_name(name);
    g_autofree char *folder = of_meson || is_ctest_log_name(name) ? g_path_get_dirname(path) : NULL;
    if (!folder || !g_str_has_suffix(folder, of_meson ? MESON_FOLDER : LOG_FOLDER))
        return;
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    /* A step that is still running may have put a symlink in the path since the walk saw it. */
    g_autofree char *descriptor = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *opened = g_file_read_link(descriptor, NULL);
    struct stat status;
    if (opened && fs_contains(logs->workspace, opened) && fstat(file, &status) == 0 &&
        logs->programs->len < JUNIT_MAX_TESTS && is_new(logs, &status))
        g_ptr_array_extend_and_steal(logs->programs, of_meson
                                                         ? meson_log_read(file, logs->rules, logs->secrets)
                                                         : read_ctest_log(logs, file, folder));
    close(file);
}

/* The folder of logs that a line of the output names, as the step sees it, or NULL. */
static char *find_named_folder(const char *line)
{
    if (g_str_has_prefix(line, BANNER))
        return g_strconcat(line + strlen(BANNER), LOG_FOLDER, NULL);
    return g_str_has_prefix(line, MESON_LAST_LINE) ? g_path_get_dirname(line + strlen(MESON_LAST_LINE))
                                                   : NULL;
}

static void take_line(gpointer context, const Line *line, G_GNUC_UNUSED const Line *previous)
{
    ProgramLogs *logs = context;
    g_autofree char *named = find_named_folder(line->text);
    if (!named)
        return;
    GHashTableIter mounts;
    gpointer seen, relative;
    for (g_hash_table_iter_init(&mounts, logs->mounts); g_hash_table_iter_next(&mounts, &seen, &relative);) {
        if (!fs_contains(seen, named))
            continue;
        g_autofree char *name = g_strconcat(relative, named + strlen(seen), NULL);
        g_autofree char *folder = untrusted_folder_resolve(logs->workspace, name, NULL);
        if (folder)
            file_walk(folder, read_log, logs);
    }
}

ProgramLogs *program_logs_expect(const char *workspace, const TriageRules *rules, GStrv secrets)
{
    ProgramLogs *logs = g_new0(ProgramLogs, 1);
    logs->workspace = realpath(workspace, NULL) ?: g_strdup(workspace);
    logs->rules = rules;
    logs->secrets = secrets;
    logs->mounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    logs->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    logs->programs = g_ptr_array_new_with_free_func((GDestroyNotify)test_program_free);
    line_splitter_init(&logs->splitter, 1, take_line, logs);
    struct stat status;
    if (utimensat(AT_FDCWD, workspace, NULL, 0) == 0 && stat(workspace, &status) == 0)
        logs->start = status.st_mtim;
    return logs;
}

void program_logs_free(ProgramLogs *logs)
{
    g_free(logs->workspace);
    g_hash_table_unref(logs->mounts);
    g_hash_table_unref(logs->read);
    g_ptr_array_unref(logs->programs);
    g_free(logs);
}

void program_logs_add_mount(ProgramLogs *logs, const char *relative, const char *seen)
{
    g_hash_table_insert(logs->mounts, g_strdup(seen), g_strdup(relative));
}

void program_logs_watch(const char *data, gsize length, gpointer logs)
{
    line_splitter_feed(&((ProgramLogs *)logs)->splitter, data, length);
}

const GPtrArray *program_logs_read(ProgramLogs *logs)
{
    file_walk(logs->workspace, read_log, logs);
    return logs->programs;
}
