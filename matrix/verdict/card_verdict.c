#include "matrix/verdict/card_verdict.h"

/* What a CUresult of a refused launch stands for. */
static const struct {
    int error;
    Category category;
} REFUSALS[] = {
    {1, CATEGORY_KERNEL_RESOURCES},   /* INVALID_VALUE, as for a block that is too large or an empty grid */
    {2, CATEGORY_GPU_OUT_OF_MEMORY},  /* OUT_OF_MEMORY */
    {200, CATEGORY_NO_KERNEL_IMAGE},  /* INVALID_IMAGE */
    {209, CATEGORY_NO_KERNEL_IMAGE},  /* NO_BINARY_FOR_GPU */
    {218, CATEGORY_DRIVER_MISMATCH},  /* INVALID_PTX */
    {221, CATEGORY_DRIVER_MISMATCH},  /* JIT_COMPILER_NOT_FOUND */
    {222, CATEGORY_DRIVER_MISMATCH},  /* UNSUPPORTED_PTX_VERSION */
    {701, CATEGORY_KERNEL_RESOURCES}, /* LAUNCH_OUT_OF_RESOURCES */
    {720, CATEGORY_KERNEL_RESOURCES}, /* COOPERATIVE_LAUNCH_TOO_LARGE */
    {912, CATEGORY_KERNEL_RESOURCES}, /* INVALID_CLUSTER_SIZE */
};

static Category categorize(const Refusal *refusal)
{
    for (gsize i = 0; i < G_N_ELEMENTS(REFUSALS); i++)
        if (REFUSALS[i].error == refusal->error)
            return REFUSALS[i].category;
    return CATEGORY_UNKNOWN;
}

static gboolean was_every_launch_refused(const LaunchCounts *launches)
{
    return launches->refused > 0 && launch_counts_accepted(launches) == 0 &&
           !launch_counts_may_lack_some(launches);
}

static char *describe_refusal(const Refusal *refusal)
{
    return g_strdup_printf("%s%s%s (%d)", refusal->kernel ? refusal->kernel : "",
                           refusal->kernel ? " got " : "",
                           refusal->error_name ? refusal->error_name : "error", refusal->error);
}

/* Whether the step passed, or failed with nothing but a line that no rule knows. */
static gboolean lacks_a_cause(const VerdictDraft *draft)
{
    const StepVerdict *verdict = draft->verdict;
    const Failure *cause = draft_root_cause(draft);
    return verdict->state == STEP_PASSED || (verdict->state == STEP_FAILED && verdict->failures->len == 1 &&
                                             cause->category == CATEGORY_UNKNOWN && !cause->test);
}

/* A program that does not check its launches prints nothing, and may exit with 0. */
static void judge_refusals(const VerdictDraft *draft)
{
    const StepObservations *observed = draft->observed;
    const LaunchCounts *launches = &observed->card->launches;
    if (launches->refused == 0)
        return;
    g_autofree char *first = describe_refusal(&launches->refusal);
    if (!was_every_launch_refused(launches) || !lacks_a_cause(draft)) {
        gint64 all = launches->refused + launch_counts_accepted(launches);
        draft_add_note(draft,
                       "the driver refused %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " launch%s; first: %s",
                       launches->refused, all, all == 1 ? "" : "es", first);
        return;
    }
    g_autofree char *message =
        g_strdup_printf("step %s exited with status %d, and the driver refused its every launch: %s",
                        observed->step, observed->status, first);
    Category category = categorize(&launches->refusal);
    g_ptr_array_set_size(draft->verdict->failures, 0);
    Failure *failure = draft_fail(draft, category, first, NULL, message);
    if (!failure->hint)
        failure->hint = g_strdup("No kernel ran. Check cudaGetLastError() after each launch.");
    draft->verdict->tests_state = STEP_FAILED;
    if (category == CATEGORY_DRIVER_MISMATCH)
        draft_conclude_with_note(draft, CELL_ERROR, "step %s: the machine's driver cannot run this: %s",
                                 observed->step, first);
}

/* Returns why the step's result says nothing about the project, or NULL. */
static char *find_machine_fault(const VerdictDraft *draft)
{
    const CardObservations *card = draft->observed->card;
    const Failure *cause = draft->verdict->state == STEP_FAILED ? draft_root_cause(draft) : NULL;
    if (card->fault)
        return g_strdup(card->fault);
    if (card->trial_problem && draft->verdict->state != STEP_PASSED)
        return g_strconcat("the tests failed, and now ", card->trial_problem, NULL);
    if (card->memory_shared && cause && cause->category == CATEGORY_GPU_OUT_OF_MEMORY)
        return g_strdup("the card ran out of memory while another program was using it too");
    return NULL;
}

static void void_results(const VerdictDraft *draft, const char *reason)
{
    StepVerdict *verdict = draft->verdict;
    g_ptr_array_set_size(verdict->failures, 0);
    g_ptr_array_set_size(verdict->case_failures, 0);
    verdict->tests_state = STEP_STOPPED;
    verdict->card.voids_tests = TRUE;
    draft_conclude_with_note(draft, CELL_ERROR, "%s", reason);
}

static CardUse find_use(const LaunchCounts *launches)
{
    if (launches->used_memory || launch_counts_accepted(launches) > 0)
        return CARD_USE_SEEN;
    return launch_counts_may_lack_some(launches) ? CARD_USE_UNKNOWN : CARD_USE_NONE;
}

static gboolean has_launch_that_counts(const CardObservations *card)
{
    return (card->built_kernels ? card->launches.of_built_kernels : launch_counts_accepted(&card->launches)) >
           0;
}

/* Returns why some launches may not have been counted for their kernels, or NULL. */
static char *explain_gap(const LaunchCounts *launches)
{
    if (launches->unobserved_program)
        return g_strdup_printf("%s ran without Heddle's library in LD_AUDIT", launches->unobserved_program);
    if (launches->incomplete)
        return g_strdup("some launches were hidden, as those in a graph's conditional nodes are");
    if (launches->of_unknown_kernels > 0)
        return g_strdup("the kernels of some launches could not be identified");
    return NULL;
}

static char *explain_no_launch(const CardObservations *card, CardUse use)
{
    const LaunchCounts *launches = &card->launches;
    g_autofree char *gap = explain_gap(launches);
    if (use == CARD_USE_UNKNOWN)
        return g_strdup_printf("use of the card could not be observed, because %s", gap);
    if (gap)
        return g_strdup_printf("none of the cell's kernels was seen to run, but %s", gap);
    if (launches->of_other_architectures > 0)
        return g_strdup("the kernels that ran were built for another architecture than the cell's");
    if (launches->of_other_kernels > 0)
        return g_strdup("only kernels that this cell did not build were launched, such as a library's");
    if (launches->refused > 0)
        return g_strdup("the driver accepted no launch");
    return g_strdup(use == CARD_USE_SEEN
                        ? "the card's memory was used, but no kernel was launched"
                        : "no program launched a kernel, or allocated or copied on the card");
}

static char *explain_launches(const CardObservations *card)
{
    if (!*card->native && !*card->jit)
        return g_strdup(card->built_kernels
                            ? "the build also holds code that suits the card better, and that "
                              "ran in place of the cell's"
                            : "kernels ran, but the card's architecture is not the cell's");
    g_autofree char *gap = card->built_kernels ? explain_gap(&card->launches) : NULL;
    return gap ? g_strdup_printf("more kernels may have run than were counted, because %s", gap) : NULL;
}

CardVerdict card_verdict_of_launches(const CardObservations *card)
{
    CardVerdict verdict = {.use = find_use(&card->launches), .code_ran = has_launch_that_counts(card)};
    verdict.reason = verdict.code_ran ? explain_launches(card) : explain_no_launch(card, verdict.use);
    return verdict;
}

static void judge_evidence(const VerdictDraft *draft)
{
    const CardObservations *card = draft->observed->card;
    const Failure *cause = draft_root_cause(draft);
    CardVerdict *verdict = &draft->verdict->card;
    verdict->use = find_use(&card->launches);
    if (cause && cause->category == CATEGORY_NO_KERNEL_IMAGE)
        return;
    *verdict = card_verdict_of_launches(card);
    if (verdict->reason)
        draft_add_note(draft, "%s", verdict->reason);
}

void card_verdict_judge(const VerdictDraft *draft)
{
    if (draft->observed->exit_reason == EXIT_REASON_EXITED)
        judge_refusals(draft);
    g_autofree char *fault = find_machine_fault(draft);
    if (fault)
        void_results(draft, fault);
    else if (draft->verdict->state != STEP_STOPPED)
        judge_evidence(draft);
}
