#include "runners/job/input_workspace.h"

#include "runners/job/build_start.h"
#include "runners/job/spare_files.h"
#include "runners/job/step_inputs.h"
#include "runners/job/workspace.h"
#include "runners/report/committed_files.h"
#include "runners/system/fs.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

#define COPY "inputs"
#define HASH "inputs.hash"
#define LEFT_OUT "inputs.left-out"
#define USED "inputs.used"

#define MAX_LEFT_OUT_BYTES (4L << 20)

static gboolean write_file(const char *workspace, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(workspace, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static char *read_file(const char *workspace, const char *name)
{
    g_autofree char *path = g_build_filename(workspace, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* One name on each line. */
static char *find_left_out(const char *checkout, const char *copy)
{
    GString *names = g_string_new(NULL);
    FTS *walk = fts_open((char *[]){(char *)checkout, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; walk && names->len < MAX_LEFT_OUT_BYTES && (entry = fts_read(walk));) {
        if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP)
            continue;
        if (g_str_equal(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        const char *name = entry->fts_path + strlen(checkout) + 1;
        g_autofree char *copied = g_build_filename(copy, name, NULL);
        if (!strchr(name, '\n') && lstat(copied, &(struct stat){0}) != 0)
            g_string_append_printf(names, "%s%s", names->len ? "\n" : "", name);
    }
    if (walk)
        fts_close(walk);
    return g_string_free(names, FALSE);
}

/* `tests` may be NULL. */
static gboolean reduce(const char *workspace, const Source *source, GStrv patterns, const TestStep *tests,
                       const char *destination, GError **error)
{
    g_autofree char *checkout = g_build_filename(workspace, WORKSPACE_SOURCE, NULL);
    g_autofree char *home = g_build_filename(destination, WORKSPACE_HOME, NULL);
    g_autofree char *copy = g_build_filename(destination, COPY, NULL);
    g_autofree char *hash =
        step_inputs_collect(checkout, source, build_start_read(workspace), patterns, copy, error);
    g_autofree char *set_aside = g_build_filename(destination, INPUT_WORKSPACE_SET_ASIDE, NULL);
    const CommittedFiles committed = {checkout, source->time, set_aside};
    if (!hash || (tests && !committed_files_set_aside(&committed, copy, *tests->reports != NULL, error)))
        return FALSE;
    g_autofree char *left_out = find_left_out(checkout, copy);
    spare_files_keep(destination);
    g_autofree char *replaced = g_build_filename(destination, WORKSPACE_SOURCE, NULL);
    workspace_remove(replaced);
    workspace_remove(home);
    /* Each of these fails if anything of the old folder is left. */
    return (rename(copy, replaced) == 0 || fs_fail(error, "replace", replaced)) &&
           (mkdir(home, 0700) == 0 || fs_fail(error, "empty", home)) &&
           write_file(destination, LEFT_OUT, left_out, error) && write_file(destination, HASH, hash, error);
}

gboolean input_workspace_copy(const char *workspace, const Source *source, GStrv patterns,
                              const char *destination, GError **error)
{
    return reduce(workspace, source, patterns, NULL, destination, error);
}

gboolean input_workspace_make_for_tests(const char *workspace, const Source *source, const TestStep *step,
                                        GError **error)
{
    return reduce(workspace, source, step->inputs, step, workspace, error);
}

gboolean input_workspace_make(const char *workspace, const Source *source, GStrv patterns, GError **error)
{
    return input_workspace_copy(workspace, source, patterns, workspace, error);
}

char *input_workspace_read_hash(const char *workspace)
{
    return read_file(workspace, HASH);
}

gboolean input_workspace_begin_use(const char *workspace)
{
    return !fs_exists(workspace, USED) && write_file(workspace, USED, "", NULL);
}

GStrv input_workspace_list_left_out(const char *workspace)
{
    g_autofree char *names = read_file(workspace, LEFT_OUT);
    return g_strsplit(names ? names : "", "\n", -1);
}
