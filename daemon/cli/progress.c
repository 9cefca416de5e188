#include "daemon/cli/progress.h"

#include "daemon/cli/commands.h"
#include "daemon/cli/print_build.h"
#include "matrix/model/each.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
/* CLEAR_LINE cannot clear a line that has wrapped. */
#define WITHOUT_WRAPPING(text) "\033[?7l" text "\033[?7h"

struct Progress {
    GHashTable *shown; /* the ids of the cells whose line has been printed */
    GHashTable *waits; /* the reasons for waiting that have been printed */
    gint64 start;
    gboolean terminal;
    gboolean paused;
};

Progress *progress_new(void)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){
        g_hash_table_new(NULL, NULL), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_get_monotonic_time(), isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0, FALSE};
    return progress;
}

void progress_free(Progress *progress)
{
    if (progress->terminal)
        fputs(CLEAR_LINE, stderr);
    if (g_hash_table_size(progress->shown) > 0)
        fputc('\n', stderr);
    g_hash_table_unref(progress->shown);
    g_hash_table_unref(progress->waits);
    g_free(progress);
}

static void print_cell(const Cell *cell)
{
    gint64 milliseconds = 0;
    EACH (const Step, step, cell->outcome.steps)
        milliseconds += step->duration_ms;
    const Failure *cause = outcome_root_cause(&cell->outcome);
    g_autofree char *label = axes_label(cell->axes);
    g_autofree char *printable = cli_printable(label);
    fprintf(stderr, "%-9s %6.1f s  %s%s%s\n", CELL_STATE_NAMES[cell->outcome.state],
            (double)milliseconds / 1000, printable, cause ? "  " : "",
            cause ? CATEGORY_NAMES[cause->category] : "");
}

void progress_show(Progress *progress, const Build *build)
{
    if (progress->terminal)
        fputs(CLEAR_LINE, stderr);
    /* The reason for a pause holds numbers that change, so it is printed only when the pause begins. */
    gboolean paused = !build_state_is_final(build->state) && build->reason;
    if (paused && !progress->paused)
        fprintf(stderr, "%s\n", build->reason);
    progress->paused = paused;
    EACH (const Cell, cell, build->cells)
        if (cell_state_is_final(cell->outcome.state) && cell->outcome.steps->len > 0 &&
            g_hash_table_add(progress->shown, GSIZE_TO_POINTER(cell->id)))
            print_cell(cell);
    EACH (const Cell, cell, build->cells)
        if (cell->outcome.state == CELL_RUNNING && cell->outcome.reason &&
            g_hash_table_add(progress->waits, g_strdup(cell->outcome.reason)))
            fprintf(stderr, "%s\n", cell->outcome.reason);
    if (!progress->terminal || build->cells->len == 0)
        return;
    int seconds = (int)((g_get_monotonic_time() - progress->start) / G_TIME_SPAN_SECOND);
    g_autofree char *counts = describe_cell_counts(build->counts);
    fprintf(stderr, WITHOUT_WRAPPING("[%d:%02d] %s"), seconds / 60, seconds % 60, counts);
}
