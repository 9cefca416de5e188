/* What the runner saw of one run of a step, apart from the step's output. With that output, it is all that
 * the step's verdict depends on. A failed cell stores it, so that the step can be judged again from its log.
 */
#pragma once

#include "matrix/model/card_observations.h"
#include "matrix/model/failure.h"

typedef enum {
    EXIT_REASON_EXITED,
    EXIT_REASON_NEVER_STARTED, /* the sandbox could not be set up; the output says why */
    EXIT_REASON_OUT_OF_MEMORY,
    EXIT_REASON_OUT_OF_PROCESSES,
    EXIT_REASON_OUT_OF_TIME,
    EXIT_REASON_CANCELLED,
} ExitReason;

/* Where the output is in the cell's log. */
typedef struct {
    gint64 first_line;
    gint64 end_line;   /* the line after the output, where the verdict's notes start */
    gint64 cut_line;   /* the note that stands for output past the log's size limit, or 0 */
    gboolean is_empty; /* the step printed no complete line */
} OutputRange;

/* The lines of a running step's output that its log left out at the size limit. */
typedef struct {
    gint64 note_line; /* the note that stands for them, or 0 if nothing was left out */
    gint64 next_line; /* the line after them, numbered as if nothing had been left out */
} LogCut;

/* The limit that stopped the step. */
typedef struct {
    gint64 value;          /* bytes, processes or seconds, as the ExitReason says */
    gboolean below_recipe; /* the recipe asks for more than the operator allows */
    /* The rest is for memory only. */
    gboolean not_reached; /* the machine ran out first */
    char *process;        /* the largest one, or NULL */
    char *source;         /* the file that it was compiling, or NULL */
} LimitHit;

/* A check of what the step left behind, such as its compiles or its artifacts, that did not hold. */
typedef struct {
    Category category;
    char *subject; /* identifies the failure */
    char *message; /* NULL if no check failed */
    char *hint;
} FailedCheck;

void failed_check_clear(FailedCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FailedCheck, failed_check_clear)

/* A header or library of the machine's that a failure is about, and that the cell's compiler cannot use. */
typedef struct {
    char *path;  /* NULL if there is none */
    gint64 line; /* of the failure */
} UnusableFile;

/* A test that a report lists as failed. */
typedef struct {
    char *name;
    gboolean is_program; /* as CTest's tests are */
    char *message;       /* or NULL */
    char *detail;        /* the start of its output, or NULL */
} FailedCase;

/* What a test step's JUnit reports say, corrected by the logs of CTest and Meson. */
typedef struct {
    gboolean expected;              /* the recipe names reports */
    char *error;                    /* why they could not be read, or NULL */
    gint64 passed, failed, skipped; /* an expected failure counts as passed */
    /* FailedCase, one for each name. It is never NULL, but is stored as empty if it is too large. */
    GPtrArray *failed_cases;
} ReportSummary;

/* What their own output says of the programs that CTest or Meson passed: how many there are of each kind. */
typedef struct {
    gint64 ran;
    gint64 ran_no_case;
    gint64 failed; /* each is also a FailedCase */
} CtestFindings;

typedef struct {
    char *step;
    ExitReason exit_reason;
    int status; /* as a shell gives it */
    OutputRange output;
    LimitHit limit;
    FailedCheck check; /* if the step failed by itself, this may explain why */
    /* A source that never compiled, although the script exited with 0. `output` is then the compiler's. */
    char *unbuilt_source;
    gboolean unbuilt_is_link; /* `unbuilt_source` is the output of a link */
    UnusableFile unusable;
    ReportSummary reports;
    CtestFindings ctest;
    gint64 expected_crashes; /* of the crashes in its output, so many of the first were meant to happen */
    gboolean
        prints_committed_logs; /* every failed run of a test runner in its output is a file of the checkout */
    gboolean untrusted;        /* the commit is a fork's */
    gboolean cross;            /* the cell is for another CPU than the machine's */
    gboolean on_card;
    gboolean under_sanitizer; /* compute-sanitizer */
    gboolean only_inputs;     /* the step saw only its `inputs` */
    char *missed_input;       /* a file that those left out and that the output says was not found, or NULL */
    CardObservations *card;   /* NULL unless the step ran on cards */
} StepObservations;

/* Of a step that exited with 0. The result owns every string that is put into it. */
StepObservations *step_observations_new(const char *step);
void step_observations_free(StepObservations *observed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepObservations, step_observations_free)

/* Copies the case. */
void step_observations_add_failed_case(StepObservations *observed, const FailedCase *failed);
/* Whether the step is `test` or `gpu_test`. */
gboolean step_observations_are_of_tests(const StepObservations *observed);

json_t *step_observations_to_json(const StepObservations *observed);
StepObservations *step_observations_from_json(const json_t *json);
