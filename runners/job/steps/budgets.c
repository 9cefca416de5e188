#include "runners/job/steps/budgets.h"

#include "matrix/model/each.h"
#include "matrix/verdict/budget_checks.h"
#include "matrix/verdict/build_target.h"
#include "runners/job/steps/built_kernels.h"

/* A fat cell says for which architectures it is over its budget. */
static void mark_architectures(Outcome *outcome, const BudgetVerdict *verdict)
{
    const Failure *cause = outcome_root_cause(outcome);
    EACH (ArchOutcome, architecture, outcome->architectures) {
        if (!cause ||
            !g_ptr_array_find_with_equal_func(verdict->architectures, architecture->sm, g_str_equal, NULL))
            continue;
        architecture->state = CELL_FAILED;
        architecture->signature = g_strdup(cause->signature);
    }
}

static void warn(const CellAttempt *attempt, const char *warning)
{
    job_log_note(attempt->log, "%s", warning);
    Step *step = step_latest(attempt);
    char *both = g_strjoin("; ", warning, step->reason, NULL);
    g_free(step->reason);
    step->reason = both;
}

/* `verify.ignore` is for a source that is built only as PTX on purpose. It exempts no machine code. */
static void drop_ignored_ptx(const CellEnv *env, KernelList *list)
{
    const BuildTarget target = {.ignore = (const char *const *)env->recipe->verify_ignore,
                                .project = env->project};
    for (guint i = list->kernels->len; i-- > 0;) {
        const Kernel *kernel = list->kernels->pdata[i];
        if (kernel_figures_have_machine_code(&kernel->figures))
            continue;
        g_autofree char *source = g_canonicalize_filename(kernel->source, env->paths.source);
        if (build_target_ignores(&target, &(Compile){.source = source}))
            g_ptr_array_remove_index_fast(list->kernels, i);
    }
}

gboolean budgets_check(const CellAttempt *attempt, const GPtrArray *compiles)
{
    const Recipe *recipe = attempt->env->recipe;
    g_autoptr(KernelList) kernels =
        recipe->without_cuda || !compiles ? NULL : built_kernels_collect(attempt->env, compiles);
    if (kernels)
        drop_ignored_ptx(attempt->env, kernels);
    gboolean override_drops_artifacts = !*recipe->artifacts && (*recipe->whole->artifacts || !compiles);
    g_autoptr(BudgetVerdict) verdict = budget_checks_judge(
        recipe->budgets, kernels, override_drops_artifacts ? NULL : attempt->outcome->artifacts);
    if (verdict->warning)
        warn(attempt, verdict->warning);
    if (verdict->unknown) {
        g_autofree char *reason = g_strdup_printf(
            "the budgets cannot be checked: %s. An override with `budgets: []` builds the cell without them",
            verdict->unknown);
        return step_end_with_error(attempt, reason);
    }
    const FailedCheck *check = &verdict->check;
    if (!check->message)
        return TRUE;
    if (!compiles)
        step_begin(attempt, STEP_BUILD);
    EACH (const char, other, verdict->others)
        job_log_note(attempt->log, "%s", other);
    step_fail_check(attempt, check->category, check->subject, check->message, check->hint);
    mark_architectures(attempt->outcome, verdict);
    return FALSE;
}
