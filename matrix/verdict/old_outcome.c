#include "matrix/verdict/old_outcome.h"

#include "matrix/model/each.h"

typedef struct {
    gint64 step_line;
    const char *retry_note;
    OutputRange *output;
    gint64 note_after_output; /* the first note since the output's last line, or 0 */
} OutputSearch;

/* The output of the step's last run is all that follows the note that starts it, apart from other notes. */
static gboolean find_output(const LogPiece *piece, gpointer context)
{
    OutputSearch *search = context;
    OutputRange *output = search->output;
    if (piece->line < search->step_line || !piece->starts_line)
        return TRUE;
    gboolean is_note = log_piece_starts_with(piece, LOG_NOTE_PREFIX);
    if (piece->line == search->step_line || log_piece_starts_with(piece, search->retry_note)) {
        *output = (OutputRange){piece->line + 1, piece->line + 1, .is_empty = TRUE};
        search->note_after_output = 0;
    } else if (!is_note) {
        if (output->is_empty)
            output->first_line = piece->line;
        if (search->note_after_output)
            output->cut_line = search->note_after_output;
        search->note_after_output = 0;
        output->end_line = piece->line + 1;
        output->is_empty = FALSE;
    } else if (!output->is_empty && !search->note_after_output) {
        search->note_after_output = piece->line;
    }
    return TRUE;
}

static void infer_exit(const Outcome *outcome, StepObservations *observed)
{
    const Failure *cause = outcome_root_cause(outcome);
    if (cause->origin != ORIGIN_RUNNER)
        observed->status = !outcome->reason || !strstr(outcome->reason, " exited with status 0, but ");
    else if (cause->category == CATEGORY_TIMEOUT)
        observed->exit_reason = EXIT_REASON_OUT_OF_TIME;
    else if (cause->category == CATEGORY_OUT_OF_MEMORY)
        observed->exit_reason = EXIT_REASON_OUT_OF_MEMORY;
}

StepObservations *old_outcome_upgrade(Outcome *outcome, const StoredLog *log, GError **error)
{
    EACH (Failure, failure, outcome->failures)
        if (failure->text && g_str_has_prefix(failure->text, LOG_NOTE_PREFIX))
            failure->origin = failure->test ? ORIGIN_REPORT : ORIGIN_RUNNER;

    const char *name = outcome_root_cause(outcome)->step;
    const Step *step = name ? outcome_find_step(outcome, name) : NULL;
    g_autoptr(StepObservations) observed = step_observations_new(name);
    if (!step)
        return g_steal_pointer(&observed);
    infer_exit(outcome, observed);
    observed->reports.failed = step->tests[TEST_FAILED];

    g_autofree char *retry_note = g_strconcat(LOG_NOTE_PREFIX "step ", name, ", retry ", NULL);
    OutputSearch search = {step->line, retry_note, &observed->output, 0};
    return stored_log_read(log, find_output, &search, error) ? g_steal_pointer(&observed) : NULL;
}
