#include "matrix/model/outcome.h"

#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"

const char *const CELL_STATE_NAMES[] = {"queued", "running",     "passed",    "failed",
                                        "error",  "unsupported", "cancelled", NULL};
const char *const EVIDENCE_NAMES[] = {"none", "partial", "link-checked", "compiled", "ran-jit", "ran", NULL};
const char *const STEP_STATE_NAMES[] = {"passed", "failed", "skipped", "stopped", NULL};

static void step_free(Step *step)
{
    g_free(step->name);
    g_free(step->reason);
    g_free(step->reused_from.run);
    g_free(step);
}

static void arch_outcome_free(ArchOutcome *arch)
{
    g_free(arch->sm);
    g_free(arch->signature);
    g_free(arch);
}

void outcome_init(Outcome *outcome, CellState state)
{
    *outcome = (Outcome){
        .state = state,
        .steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free),
        .artifacts = g_ptr_array_new_with_free_func((GDestroyNotify)artifact_free),
        .architectures = g_ptr_array_new_with_free_func((GDestroyNotify)arch_outcome_free),
        .tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_result_free),
        .cards = g_ptr_array_new_with_free_func((GDestroyNotify)used_card_free),
    };
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->reason, g_free);
    g_clear_pointer(&outcome->reused_from.run, g_free);
    g_clear_pointer(&outcome->observations, step_observations_free);
    g_clear_pointer(&outcome->benchmarks, benchmark_run_free);
    g_clear_pointer(&outcome->steps, g_ptr_array_unref);
    g_clear_pointer(&outcome->failures, g_ptr_array_unref);
    g_clear_pointer(&outcome->artifacts, g_ptr_array_unref);
    g_clear_pointer(&outcome->architectures, g_ptr_array_unref);
    g_clear_pointer(&outcome->tests, g_ptr_array_unref);
    g_clear_pointer(&outcome->cards, g_ptr_array_unref);
}

void outcome_set_state(Outcome *outcome, CellState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(outcome->reason);
    outcome->reason = reason;
    outcome->state = state;
}

Step *outcome_add_step(Outcome *outcome, const char *name, StepState state)
{
    Step *step = g_new(Step, 1);
    *step = (Step){.name = g_strdup(name), .state = state};
    g_ptr_array_add(outcome->steps, step);
    return step;
}

Artifact *outcome_add_artifact(Outcome *outcome, const char *path, const char *sha256, gint64 size)
{
    Artifact *artifact = artifact_new(path, sha256, size);
    g_ptr_array_add(outcome->artifacts, artifact);
    return artifact;
}

ArchOutcome *outcome_add_architecture(Outcome *outcome, const char *sm, CellState state, Evidence evidence)
{
    ArchOutcome *arch = g_new(ArchOutcome, 1);
    *arch = (ArchOutcome){.sm = g_strdup(sm), .state = state, .evidence = evidence};
    g_ptr_array_add(outcome->architectures, arch);
    return arch;
}

void outcome_add_card(Outcome *outcome, const UsedCard *card)
{
    g_ptr_array_add(outcome->cards, used_card_copy(card));
}

const Step *outcome_find_step(const Outcome *outcome, const char *name)
{
    EACH (const Step, step, outcome->steps)
        if (g_str_equal(step->name, name))
            return step;
    return NULL;
}

const Failure *outcome_root_cause(const Outcome *outcome)
{
    return outcome->failures->len ? outcome->failures->pdata[0] : NULL;
}

gboolean outcome_only_assertions_failed(const Outcome *outcome, const char *step)
{
    gboolean any = FALSE;
    EACH (const Failure, failure, outcome->failures) {
        if (g_strcmp0(failure->step, step) != 0)
            continue;
        if (!failure->test || !category_is_assertion(failure->category))
            return FALSE;
        any = TRUE;
    }
    return any;
}

gboolean outcome_failure_is_flaky(const Outcome *outcome, const Failure *failure)
{
    gboolean flaky = FALSE;
    EACH (const TestResult, test, outcome->tests) {
        if (g_strcmp0(test->signature, failure->signature) != 0 || !test->signature)
            continue;
        if (!test->flaky)
            return FALSE;
        flaky = TRUE;
    }
    return flaky;
}

gboolean cell_state_is_final(CellState state)
{
    return state != CELL_QUEUED && state != CELL_RUNNING;
}

char *reuse_origin_describe(const ReuseOrigin *origin)
{
    return origin->run || !origin->build ? g_strdup(origin->run)
                                         : g_strdup_printf("build %" G_GINT64_FORMAT, origin->build);
}
