#include "matrix/verdict/verdict_draft.h"

#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"
#include "matrix/triage/triage.h"

gint64 draft_add_note(const VerdictDraft *draft, const char *format, ...)
{
    GPtrArray *notes = draft->verdict->notes;
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(notes, g_strdelimit(g_strdup_vprintf(format, arguments), "\r\n", ' '));
    va_end(arguments);
    return draft->observed->output.end_line + notes->len - 1;
}

Failure *draft_new_noted_failure(const VerdictDraft *draft, Category category, const char *subject,
                                 const char *file, const char *note)
{
    g_autofree char *text = g_strdelimit(g_strconcat(LOG_NOTE_PREFIX, note, NULL), "\r\n", ' ');
    Failure *failure =
        triage_runner_failure(category, subject, file, text, draft_add_note(draft, "%s", note));
    failure->step = g_strdup(draft->observed->step);
    return failure;
}

void draft_add_output_failures(const VerdictDraft *draft)
{
    EACH (const Failure, failure, draft->findings->failures)
        g_ptr_array_add(draft->verdict->failures, failure_copy(failure));
}

const Failure *draft_root_cause(const VerdictDraft *draft)
{
    return draft->verdict->failures->len ? draft->verdict->failures->pdata[0] : NULL;
}

/* Takes the reason. */
static void conclude(StepVerdict *verdict, CellState state, char *reason)
{
    g_free(verdict->reason);
    verdict->reason = reason;
    verdict->cell_state = state;
    verdict->state = state == CELL_FAILED ? STEP_FAILED : STEP_STOPPED;
}

void draft_conclude(const VerdictDraft *draft, CellState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    conclude(draft->verdict, state, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void draft_conclude_with_note(const VerdictDraft *draft, CellState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    conclude(draft->verdict, state, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    draft_add_note(draft, "%s", draft->verdict->reason);
}

Failure *draft_fail(const VerdictDraft *draft, Category category, const char *subject, const char *file,
                    const char *message)
{
    Failure *failure = draft_new_noted_failure(draft, category, subject, file, message);
    g_ptr_array_insert(draft->verdict->failures, 0, failure);
    draft_conclude(draft, CELL_FAILED, "%s", message);
    return failure;
}

gboolean failure_is_denied_by_sandbox(const Failure *failure)
{
    if (failure->category != CATEGORY_INFRASTRUCTURE || g_str_equal(failure->step, STEP_FETCH) ||
        g_str_equal(failure->step, STEP_SETUP) || g_str_equal(failure->step, STEP_PUBLISH))
        return FALSE;
    if (g_str_equal(failure->step, STEP_GPU_TEST) || g_str_equal(failure->step, STEP_BENCHMARK))
        return failure->symptoms[SYMPTOM_NO_NETWORK];
    return failure->symptoms[SYMPTOM_NO_NETWORK] || failure->symptoms[SYMPTOM_NO_CARD] ||
           failure->symptoms[SYMPTOM_NO_ACCESS];
}
