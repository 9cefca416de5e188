#include "matrix/triage/follow_on_errors.h"

#include <string.h>

/* How many lines a program prints between its last error and its end. */
#define TEARDOWN_LINES 8

gboolean follows_compile_error(const Finding *cascade_source, const Finding *latest, const Finding *finding)
{
    if (finding->rank == RANK_DECISIVE)
        return FALSE;
    if (cascade_source && cascade_source->rule->cascade == CASCADE_DROWNS)
        return g_str_equal(finding->kind, cascade_source->kind) ||
               (finding->is_diagnostic && cascade_source->is_diagnostic);
    if (cascade_source && finding->rule->vague && !g_strcmp0(finding->file, cascade_source->file))
        return TRUE;
    return latest && finding->file_line > 0 && finding->file_line == latest->file_line &&
           !g_strcmp0(finding->file, latest->file);
}

/* Whether the finding is a program's own reason to exit. A broken connection is not: the other processes
 * see that when one process is killed. */
static gboolean gives_up(const Finding *finding)
{
    return !finding->is_diagnostic && !finding->is_recoverable && !finding->in_prose &&
           !finding->rule->vague && !g_str_equal(finding->kind, "network");
}

gboolean follows_program_exit(const Finding *last, const Finding *finding)
{
    if (!last)
        return FALSE;
    /* A bare "Killed" may come from the launcher, which kills the remaining processes. */
    if (finding->rank == RANK_DECISIVE)
        return finding->rule->vague && gives_up(last) && finding->line - last->last_line <= TEARDOWN_LINES;
    return g_str_equal(finding->kind, "network") && g_str_equal(last->kind, "signal");
}

gboolean follows_clue(const Finding *clue, const Finding *later)
{
    if (clue->rank != RANK_CLUE || later->rank != RANK_SUSPECT)
        return FALSE;
    gint64 distance = later->line - clue->line;
    if (!clue->is_warning && g_str_equal(later->kind, "signal"))
        return clue->rule->vague ? finding_is_known(clue) && distance <= ENDING_LINES
                                 : distance <= CLUE_LINES;
    if (!clue->is_warning || clue->rule->vague)
        return FALSE;
    if (g_str_equal(clue->kind, "program") || g_str_equal(clue->kind, "toolkit"))
        return !finding_is_known(later) && distance <= CLUE_LINES;
    gboolean is_of_card = clue->category == CATEGORY_DRIVER_MISMATCH || strstr(clue->kind, "device");
    return is_of_card && later->wants_card && distance <= ENVIRONMENT_ERROR_LINES;
}
