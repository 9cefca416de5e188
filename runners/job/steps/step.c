#include "runners/job/steps/step.h"

#include "matrix/model/each.h"
#include "matrix/model/secret_mask.h"
#include "runners/job/env/secrets.h"
#include "runners/job/steps/declared_inputs.h"
#include "runners/job/steps/system_files.h"
#include "runners/system/proxy_variables.h"

typedef struct {
    JobLog *log;
    const StepRun *run;
} OutputSinks;

static void on_output(const char *data, gsize length, gpointer context)
{
    const OutputSinks *output = context;
    job_log_write(output->log, data, length);
    output_reader_feed(output->run->reader, data, length);
    if (output->run->watch)
        output->run->watch(data, length, output->run->watch_context);
}

Step *step_latest(const CellAttempt *attempt)
{
    return attempt->outcome->steps->pdata[attempt->outcome->steps->len - 1];
}

void step_skip(const CellAttempt *attempt, const char *name, const char *reason)
{
    Step *step = outcome_add_step(attempt->outcome, name, STEP_SKIPPED);
    step->reason = g_strdup(reason);
    step->line = job_log_note(attempt->log, "step %s is skipped: %s", name, reason);
}

gboolean step_end_with_error(const CellAttempt *attempt, const char *reason)
{
    job_log_note(attempt->log, "%s", reason);
    outcome_set_state(attempt->outcome, CELL_ERROR, "%s", reason);
    return FALSE;
}

Step *step_begin(const CellAttempt *attempt, const char *name)
{
    Step *step = outcome_add_step(attempt->outcome, name, STEP_STOPPED);
    step->line = job_log_note(attempt->log, "step %s", name);
    return step;
}

void step_run_clear(StepRun *run)
{
    g_clear_pointer(&run->observed, step_observations_free);
    g_clear_pointer(&run->findings, step_findings_free);
    g_clear_pointer(&run->reader, output_reader_free);
    g_clear_pointer(&run->verdict, step_verdict_free);
}

static void start_observing(const CellAttempt *attempt, StepRun *run)
{
    const CellEnv *env = attempt->env;
    StepObservations *observed = run->observed = step_observations_new(step_latest(attempt)->name);
    observed->output.first_line = job_log_line(attempt->log);
    observed->untrusted = env->job->untrusted;
    observed->cross = env->cross;
    run->reader = output_reader_new(env->recipe, env->axes, observed->step, observed->output.first_line);
}

/* Stored text is valid UTF-8, and a stored observation must give the same signature as the live one. */
static char *copy_as_stored(const char *text)
{
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

static LimitHit find_limit_hit(const CellEnv *env, const ExitInfo *exit_info)
{
    const Job *job = env->job;
    switch (exit_info->kind) {
    case EXIT_REASON_OUT_OF_MEMORY:
        return (LimitHit){job->limits.memory, env->recipe->memory_limit > job->limits.memory,
                          exit_info->below_limit, copy_as_stored(exit_info->largest.name),
                          copy_as_stored(exit_info->largest.source)};
    case EXIT_REASON_OUT_OF_TIME:
        return (LimitHit){.value = job->limits.time,
                          .below_recipe = env->recipe->time_limit > job->limits.time};
    case EXIT_REASON_OUT_OF_PROCESSES:
        return (LimitHit){.value = job->limits.processes};
    default:
        return (LimitHit){0};
    }
}

static void observe_exit(const CellAttempt *attempt, const ExitInfo *exit_info, StepObservations *observed)
{
    observed->exit_reason = exit_info->kind;
    observed->status = exit_info->status;
    observed->limit = find_limit_hit(attempt->env, exit_info);
    observed->output.cut_line = job_log_last_cut(attempt->log).note_line;
    observed->output.is_empty = job_log_line(attempt->log) == observed->output.first_line;

    Outcome *outcome = attempt->outcome;
    gboolean at_limit = exit_info->kind == EXIT_REASON_OUT_OF_MEMORY && !exit_info->below_limit;
    outcome->peak_memory =
        at_limit ? observed->limit.value : MAX(outcome->peak_memory, exit_info->peak_memory);
}

gboolean step_execute(const CellAttempt *attempt, const char *script, StepRun *run)
{
    const CellEnv *env = attempt->env;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) secrets = secrets_for_step(env, step_latest(attempt)->name, attempt->log, &error);
    start_observing(attempt, run);
    run->observed->only_inputs = env->only_inputs;
    run->log_offset = job_log_size(attempt->log).bytes;

    g_auto(GStrv) command = secrets ? cell_env_command(env, script, secrets, &error) : NULL;
    OutputSinks output = {attempt->log, run};
    /* Mask the secrets of every step, since an earlier step may have left its secret in a file. */
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(SecretMask) mask = secret_mask_new(masked, on_output, &output);
    Supervision supervision = {
        .sandbox = env->sandbox,
        .folder = env->project,
        .command = (const char *const *)command,
        .announces_start = TRUE,
        .memory_limit = env->job->limits.memory,
        .process_limit = env->job->limits.processes,
        .deadline = attempt->deadline,
        .on_output = secret_mask_feed,
        .context = mask,
        .periodic = run->periodic,
    };
    gint64 start = g_get_monotonic_time();
    g_auto(ExitInfo) exit_info = {0};
    gboolean ran = command && supervise(&supervision, &exit_info, &error);
    secret_mask_flush(mask);
    if (!ran || !job_log_flush(attempt->log, &error))
        return step_end_with_error(attempt, error->message);

    run->duration_ms = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    run->run_time = exit_info.run_time;
    step_latest(attempt)->duration_ms += run->duration_ms;
    observe_exit(attempt, &exit_info, run->observed);
    return TRUE;
}

const StepVerdict *step_judge(const CellAttempt *attempt, StepRun *run)
{
    if (!run->findings) {
        run->observed->output.end_line = job_log_next_note_line(attempt->log);
        run->findings = output_reader_finish(run->reader, run->observed, job_log_last_cut(attempt->log));
        if (run->observed->status != 0 || run->observed->unbuilt_source)
            run->observed->unusable = system_files_find_unusable(attempt->env, run->findings->failures);
        if (run->observed->only_inputs)
            run->observed->missed_input = declared_inputs_find_missed(attempt->env, run->log_offset);
    }
    g_clear_pointer(&run->verdict, step_verdict_free);
    return run->verdict = step_verdict_decide(run->observed, run->findings);
}

gboolean step_conclude(const CellAttempt *attempt, StepRun *run)
{
    const StepVerdict *verdict = step_judge(attempt, run);
    EACH (const char, note, verdict->notes)
        job_log_note(attempt->log, "%s", note);
    step_latest(attempt)->state = verdict->state;
    if (verdict->state == STEP_PASSED)
        return TRUE;
    Outcome *outcome = attempt->outcome;
    outcome_set_state(outcome, verdict->cell_state, "%s", verdict->reason);
    EACH (const Failure, failure, verdict->failures)
        g_ptr_array_add(outcome->failures, failure_copy(failure));
    g_clear_pointer(&outcome->observations, step_observations_free);
    outcome->observations = g_steal_pointer(&run->observed);
    return FALSE;
}

gboolean step_replay_output(const CellAttempt *attempt, const char *text, StepRun *run)
{
    start_observing(attempt, run);
    OutputSinks output = {attempt->log, run};
    g_auto(GStrv) masked = proxy_variables_secrets(attempt->env->job->secrets);
    g_autoptr(SecretMask) mask = secret_mask_new(masked, on_output, &output);
    secret_mask_feed(text, strlen(text), mask);
    secret_mask_flush(mask);
    g_autoptr(GError) error = NULL;
    if (!job_log_flush(attempt->log, &error))
        return step_end_with_error(attempt, error->message);
    observe_exit(attempt, &(ExitInfo){.kind = EXIT_REASON_EXITED}, run->observed);
    return TRUE;
}

gboolean step_run(const CellAttempt *attempt, const char *name, const char *script)
{
    step_begin(attempt, name);
    g_auto(StepRun) run = {0};
    return step_execute(attempt, script, &run) && step_conclude(attempt, &run);
}

gboolean step_fail_check(const CellAttempt *attempt, Category category, const char *subject,
                         const char *message, const char *hint)
{
    /* The script passed, so its output explains nothing and is not part of these observations. */
    g_auto(StepRun) run = {0};
    start_observing(attempt, &run);
    run.observed->check = (FailedCheck){category, copy_as_stored(subject), g_strdup(message), g_strdup(hint)};
    return step_conclude(attempt, &run);
}
