#include "runners/report/expected_crashes.h"

#include "matrix/triage/runner_results.h"
#include "matrix/triage/shell_crash.h"
#include "runners/report/file_walk.h"
#include "runners/system/untrusted_folder.h"

#include <string.h>

#define MAX_SCRIPT_BYTES (4L * 1024 * 1024)
/* Automake's script reads every test's status, and is often a link that leads out of the checkout. */
#define AUTOMAKE_DRIVER "test-driver"

typedef struct {
    const ShellCrash *crash;
    const char *checkout, *name;
    gboolean expected;
} ScriptSearch;

static void find_script(const char *path, const char *name, gpointer context)
{
    ScriptSearch *search = context;
    if (search->expected || !g_str_equal(name, search->name))
        return;
    g_autofree char *text = untrusted_folder_read(search->checkout, path + strlen(search->checkout),
                                                  MAX_SCRIPT_BYTES, &(gsize){0}, NULL);
    search->expected = text && shell_crash_is_expected(search->crash, text);
}

/* The shell gives the path as it was typed, from a folder that is not known, so only the name counts. */
static gboolean is_expected(const ShellCrash *crash, const char *checkout)
{
    g_autofree char *name = g_path_get_basename(crash->script);
    if (g_str_equal(name, AUTOMAKE_DRIVER))
        return TRUE;
    ScriptSearch search = {crash, checkout, name, FALSE};
    file_walk(checkout, find_script, &search);
    return search.expected;
}

gint64 expected_crashes_count(const GArray *crashes, const char *checkout, const char *wrapper_dir)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < crashes->len; i++) {
        g_auto(ShellCrash) crash = {0};
        if (!shell_crash_parse(g_array_index(crashes, QuotedLine, i).text, &crash))
            return i;
        char *place = g_strdup_printf("%s:%" G_GINT64_FORMAT ":%s", crash.script, crash.line, crash.command);
        /* The step's own script stops at a failure, unless it says otherwise. */
        if (g_hash_table_add(seen, place) && !g_str_has_prefix(crash.script, wrapper_dir) &&
            !is_expected(&crash, checkout))
            return i;
    }
    return crashes->len;
}
