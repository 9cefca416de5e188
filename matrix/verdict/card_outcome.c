#include "matrix/verdict/card_outcome.h"

#include "matrix/model/each.h"

static void drop_tests(Outcome *outcome, Step *step)
{
    memset(step->tests, 0, sizeof step->tests);
    step->counted = (CaseCounts){0};
    for (guint i = outcome->tests->len; i-- > 0;)
        if (g_str_equal(((const TestResult *)outcome->tests->pdata[i])->step, step->name))
            g_ptr_array_remove_index(outcome->tests, i);
}

static Evidence evidence_of_run(const CardObservations *card, const char *sm)
{
    if (g_strv_contains((const char *const *)card->native, sm))
        return EVIDENCE_RAN;
    return g_strv_contains((const char *const *)card->jit, sm) ? EVIDENCE_RAN_JIT : EVIDENCE_NONE;
}

/* A run does not make a partial build what its label says. */
static void raise_evidence(Evidence *evidence, Evidence of_run)
{
    if (*evidence != EVIDENCE_PARTIAL)
        *evidence = MAX(*evidence, of_run);
}

/* A card runs one architecture of a fat cell. The cell gets that architecture's evidence. */
static void record_run(Outcome *outcome, const CardObservations *card)
{
    raise_evidence(&outcome->evidence, *card->native ? EVIDENCE_RAN
                                       : *card->jit  ? EVIDENCE_RAN_JIT
                                                     : EVIDENCE_NONE);
    EACH (ArchOutcome, arch, outcome->architectures)
        raise_evidence(&arch->evidence, evidence_of_run(card, arch->sm));
}

static void fail_loaded_architectures(const Outcome *outcome, const CardObservations *card,
                                      const Failure *cause)
{
    EACH (ArchOutcome, arch, outcome->architectures) {
        if (evidence_of_run(card, arch->sm) == EVIDENCE_NONE)
            continue;
        arch->state = CELL_FAILED;
        g_free(arch->signature);
        arch->signature = g_strdup(cause->signature);
    }
}

void card_outcome_update(Outcome *outcome, const CardObservations *card, const CardVerdict *verdict)
{
    Step *step = outcome->steps->pdata[outcome->steps->len - 1];
    step->card_use = verdict->use;
    if (verdict->reason) {
        char *both = step->reason ? g_strconcat(step->reason, "; ", verdict->reason, NULL) : NULL;
        g_free(step->reason);
        step->reason = both ? both : g_strdup(verdict->reason);
    }
    if (verdict->voids_tests)
        drop_tests(outcome, step);
    if (verdict->code_ran)
        record_run(outcome, card);
    const Failure *cause = step->state == STEP_FAILED ? outcome_root_cause(outcome) : NULL;
    if (cause && cause->category != CATEGORY_NO_KERNEL_IMAGE &&
        (verdict->use != CARD_USE_NONE || card->launches.refused > 0))
        fail_loaded_architectures(outcome, card, cause);
}
