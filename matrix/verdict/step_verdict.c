/* The rules for every step: how it ended, its limits and its checks. test_verdict.c adds those for tests, and
 * card_verdict.c those for cards. */
#include "matrix/verdict/step_verdict.h"

#include "matrix/verdict/card_verdict.h"
#include "matrix/verdict/test_verdict.h"

void step_verdict_free(StepVerdict *verdict)
{
    g_free(verdict->reason);
    g_ptr_array_unref(verdict->failures);
    g_ptr_array_unref(verdict->notes);
    g_ptr_array_unref(verdict->case_failures);
    g_free(verdict->card.reason);
    g_free(verdict);
}

/* A limit that is lower than the recipe asks for does not show that the project is broken. */
static void blame_operator_for_low_limit(const VerdictDraft *draft, const char *setting)
{
    if (draft->observed->limit.below_recipe)
        draft_conclude(draft, CELL_ERROR,
                       "%s, which is less than the recipe asks for; raise %s in the daemon's config.yml%s",
                       draft->verdict->reason, setting,
                       draft->observed->untrusted ? ". A fork also gets no more than its base branch's recipe"
                                                  : "");
}

static void judge_out_of_memory(const VerdictDraft *draft)
{
    /* The output may show the same kill, but says less about it. */
    GPtrArray *failures = draft->verdict->failures;
    draft_add_output_failures(draft);
    for (guint i = failures->len; i-- > 0;)
        if (((const Failure *)failures->pdata[i])->category == CATEGORY_OUT_OF_MEMORY)
            g_ptr_array_remove_index(failures, i);

    const LimitHit *limit = &draft->observed->limit;
    g_autofree char *size = g_format_size_full(limit->value, G_FORMAT_SIZE_IEC_UNITS);
    const char *process = limit->process ? limit->process : "the step";
    g_autofree char *message = g_strdup_printf(
        "out of memory: %s was killed %s the limit of %s%s%s", process, limit->not_reached ? "below" : "at",
        size, limit->source ? " while compiling " : "", limit->source ? limit->source : "");
    draft_fail(draft, CATEGORY_OUT_OF_MEMORY, process, limit->source, message);
    if (limit->not_reached)
        draft_conclude(draft, CELL_ERROR, "the machine ran %s; use fewer slots, or lower limits.memory",
                       message);
    else
        blame_operator_for_low_limit(draft, "limits.memory");
}

static void judge_timeout(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    g_autofree char *message =
        g_strdup_printf("step %s was stopped at the time limit of %" G_GINT64_FORMAT " s", observed->step,
                        observed->limit.value);
    draft_add_output_failures(draft);
    draft_fail(draft, CATEGORY_TIMEOUT, observed->step, NULL, message);
    blame_operator_for_low_limit(draft, "limits.time");
}

/* Builds often try what the sandbox denies and carry on, so any other recognised failure comes first. */
static void move_root_cause_first(GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        const Failure *failure = failures->pdata[i];
        if (failure_is_denied_by_sandbox(failure) || (i > 0 && failure->category == CATEGORY_UNKNOWN))
            continue;
        g_ptr_array_insert(failures, 0, g_ptr_array_steal_index(failures, i));
        return;
    }
}

/* An upload that fails is a result: the build was not published. The rules' own hint is about downloads. */
static void explain_failed_upload(const GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        Failure *failure = failures->pdata[i];
        if (!failure->symptoms[SYMPTOM_NO_NETWORK])
            continue;
        g_free(failure->hint);
        failure->hint = g_strdup("A server refused the request or could not be reached. Check its address, "
                                 "the step's secrets and what was uploaded, then re-run the build.");
    }
}

/* The rules' own hint names `packages`, which the setup of an image does not get. */
static void explain_failed_setup(const GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        Failure *failure = failures->pdata[i];
        if (failure->category != CATEGORY_MISSING_DEPENDENCY && failure->category != CATEGORY_MISSING_HEADER)
            continue;
        g_free(failure->hint);
        failure->hint =
            g_strdup("`image.setup` sees only the image. Check the name, and that the script updates the "
                     "package lists and installs what it uses.");
    }
}

static void judge_failing_status(const VerdictDraft *draft)
{
    const char *step = draft->observed->step;
    const char *unbuilt = draft->observed->unbuilt_source;
    g_autofree char *message =
        unbuilt ? g_strdup_printf("step %s exited with status 0, but %s never %s", step, unbuilt,
                                  draft->observed->unbuilt_is_link ? "linked" : "compiled")
                : g_strdup_printf("step %s exited with status %d", step, draft->observed->status);
    draft_add_output_failures(draft);
    move_root_cause_first(draft->verdict->failures);
    if (g_str_equal(step, STEP_SETUP))
        explain_failed_setup(draft->verdict->failures);
    const Failure *cause = draft_root_cause(draft);
    if (!cause) {
        draft_fail(draft, CATEGORY_UNKNOWN, step, NULL, message);
        return;
    }
    draft_conclude_with_note(draft, CELL_FAILED, "%s", message);
    if (g_str_equal(step, STEP_PUBLISH) && cause->symptoms[SYMPTOM_NO_NETWORK])
        explain_failed_upload(draft->verdict->failures);
    else if (cause->category == CATEGORY_INFRASTRUCTURE && !failure_is_denied_by_sandbox(cause))
        draft_conclude(draft, CELL_ERROR, "step %s was let down by the machine: %s", step, cause->text);
    else if (draft->observed->cross && cause->symptoms[SYMPTOM_WRONG_CPU])
        draft_conclude(draft, CELL_ERROR,
                       "step %s started a program of the other CPU; put $HEDDLE_EMULATOR before it", step);
    else if (draft->observed->unusable.path && draft->observed->unusable.line == cause->line)
        draft_conclude(
            draft, CELL_ERROR,
            "the cell's compiler has its own C library, so it cannot use the machine's %s; add that "
            "library to the recipe's `packages`",
            draft->observed->unusable.path);
}

static void judge_failed_check(const VerdictDraft *draft)
{
    const FailedCheck *check = &draft->observed->check;
    Failure *failure = draft_fail(draft, check->category, check->subject, NULL, check->message);
    g_free(failure->hint);
    failure->hint = g_strdup(check->hint);
}

/* Whether the same source could compile for another architecture, or with another compiler. */
static gboolean may_depend_on_target(Category category)
{
    switch (category) {
    case CATEGORY_UNSUPPORTED_GPU_ARCH:
    case CATEGORY_GPU_ARCH_TOO_OLD:
    case CATEGORY_UNSUPPORTED_HOST_COMPILER:
    case CATEGORY_REMOVED_API:
    case CATEGORY_REDEFINITION:
    case CATEGORY_COMPILE_ERROR:
    case CATEGORY_COMPILER_CRASH:
    case CATEGORY_KERNEL_RESOURCES:
        return TRUE;
    default:
        return FALSE;
    }
}

/* The errors of a compile that was not for the cell's label are not the cell's. */
static void judge_failed_script(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    judge_failing_status(draft);
    Failure *cause = draft->verdict->failures->pdata[0];
    if (draft->verdict->cell_state != CELL_FAILED)
        return;
    if (observed->check.message && may_depend_on_target(cause->category)) {
        g_ptr_array_set_size(draft->verdict->failures, 0);
        judge_failed_check(draft);
    } else if (observed->unbuilt_source) {
        g_autofree char *own = g_steal_pointer(&cause->hint);
        cause->hint = g_strdup_printf(
            "%s%sThe build went on without %s. If that %s may fail, list it in `verify.ignore`.",
            own ? own : "", own ? " " : "", observed->unbuilt_source,
            observed->unbuilt_is_link ? "link" : "source");
    }
}

static void judge_exit(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    switch (observed->exit_reason) {
    case EXIT_REASON_CANCELLED:
        draft_add_note(draft, "step %s was stopped", observed->step);
        draft_conclude(draft, CELL_CANCELLED, "stopped in step %s", observed->step);
        break;
    case EXIT_REASON_NEVER_STARTED:
        draft_conclude_with_note(
            draft, CELL_ERROR,
            "the sandbox could not be set up; the log says why, and so may `heddle doctor`");
        break;
    case EXIT_REASON_OUT_OF_PROCESSES:
        draft_conclude_with_note(draft, CELL_ERROR,
                                 "step %s was stopped at the limit of %" G_GINT64_FORMAT
                                 " processes and threads (limits.processes in config.yml)",
                                 observed->step, observed->limit.value);
        break;
    case EXIT_REASON_OUT_OF_MEMORY:
        judge_out_of_memory(draft);
        break;
    case EXIT_REASON_OUT_OF_TIME:
        judge_timeout(draft);
        break;
    case EXIT_REASON_EXITED:
        if (observed->status != 0 || observed->unbuilt_source)
            judge_failed_script(draft);
        else if (observed->check.message)
            judge_failed_check(draft);
        break;
    }
}

/* A program that lacks a file may say anything. */
static gboolean may_be_missed_input(Category category)
{
    return category == CATEGORY_UNKNOWN || category == CATEGORY_MISSING_DEPENDENCY ||
           category == CATEGORY_MISSING_HEADER;
}

static void explain_missed_input(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    const StepVerdict *verdict = draft->verdict;
    if (verdict->state == STEP_PASSED || verdict->card.voids_tests ||
        observed->exit_reason != EXIT_REASON_EXITED)
        return;
    g_autofree char *hint =
        observed->missed_input
            ? g_strdup_printf(
                  "%s is in the checkout, but the step sees only its inputs. Add it to `%s.inputs`.",
                  observed->missed_input, observed->step)
            : g_strdup_printf("The step sees only the files in `%s.inputs`, and an empty home. Check that it "
                              "needs no other.",
                              observed->step);
    Failure *cause = verdict->failures->len ? verdict->failures->pdata[0] : NULL;
    if (!cause) {
        draft_conclude(draft, verdict->cell_state, "%s. %s", verdict->reason, hint);
    } else if (observed->missed_input || may_be_missed_input(cause->category)) {
        g_autofree char *own = g_steal_pointer(&cause->hint);
        cause->hint =
            own && !observed->missed_input ? g_strjoin(" ", own, hint, NULL) : g_steal_pointer(&hint);
    }
}

StepVerdict *step_verdict_decide(const StepObservations *observed, const StepFindings *findings)
{
    StepVerdict *verdict = g_new(StepVerdict, 1);
    *verdict = (StepVerdict){
        .state = STEP_PASSED,
        .cell_state = CELL_RUNNING,
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .case_failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free),
    };
    const VerdictDraft draft = {observed, findings, verdict};
    judge_exit(&draft);
    if (step_observations_are_of_tests(observed))
        test_verdict_judge(&draft);
    if (observed->card)
        card_verdict_judge(&draft);
    if (observed->only_inputs)
        explain_missed_input(&draft);
    verdict->may_retry = verdict->state == STEP_FAILED && observed->exit_reason == EXIT_REASON_EXITED;
    return verdict;
}
