/* A verdict while it is being decided, and the edits that its rules make. Only for step_verdict.c and its
 * parts. */
#pragma once

#include "matrix/verdict/step_verdict.h"

typedef struct {
    const StepObservations *observed;
    const StepFindings *findings;
    StepVerdict *verdict;
} VerdictDraft;

/* Returns the number of the note's line in the log. */
gint64 draft_add_note(const VerdictDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A failure that points at a new note with this text. The caller owns it. `file` may be NULL. */
Failure *draft_new_noted_failure(const VerdictDraft *draft, Category category, const char *subject,
                                 const char *file, const char *note);
/* Adds the failures that the triage found in the output. */
void draft_add_output_failures(const VerdictDraft *draft);
/* The first failure, or NULL. */
const Failure *draft_root_cause(const VerdictDraft *draft);

/* Sets the states of the cell and the step, and the reason, whose arguments may include the last reason. */
void draft_conclude(const VerdictDraft *draft, CellState state, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same, and adds the reason as a note. */
void draft_conclude_with_note(const VerdictDraft *draft, CellState state, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Fails the step with a root cause that the runner saw for itself, and returns that failure. */
Failure *draft_fail(const VerdictDraft *draft, Category category, const char *subject, const char *file,
                    const char *message);

/* Only `fetch` and `publish` have a network, only `gpu_test` has a card, and no step can write to the system.
 * A script that needs what its step lacks is at fault, and the machine is not. */
gboolean failure_is_denied_by_sandbox(const Failure *failure);
