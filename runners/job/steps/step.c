#include "runners/job/steps/step.h"

#include "matrix/model/each.h"
#include "matrix/model/secret_mask.h"
#include "runners/job/env/secrets.h"
#include "runners/system/proxy_variables.h"

typedef struct {
    JobLog *log;
    Triage *triage;
    TestOutputScan *output_scan; /* or NULL */
} OutputSinks;

static void on_output(const char *data, gsize length, gpointer context)
{
    const OutputSinks *output = context;
    job_log_write(output->log, data, length);
    triage_feed(output->triage, data, length);
    if (output->output_scan)
        test_output_scan_feed(output->output_scan, data, length);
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

gboolean step_fail(const CellAttempt *attempt, const DetectedFailure *detected)
{
    gint64 line = job_log_note(attempt->log, "%s", detected->message);
    g_autofree char *text = g_strdelimit(g_strconcat(LOG_NOTE_PREFIX, detected->message, NULL), "\r\n", ' ');
    Failure *failure =
        triage_runner_failure(detected->category, detected->subject, detected->file, text, line);
    if (detected->hint) {
        g_free(failure->hint);
        failure->hint = g_strdup(detected->hint);
    }
    Step *step = step_latest(attempt);
    step->state = STEP_FAILED;
    failure->step = g_strdup(step->name);
    g_ptr_array_insert(attempt->outcome->failures, 0, failure);
    outcome_set_state(attempt->outcome, CELL_FAILED, "%s", detected->message);
    return FALSE;
}

gboolean step_end_with_error(const CellAttempt *attempt, const char *reason)
{
    job_log_note(attempt->log, "%s", reason);
    outcome_set_state(attempt->outcome, CELL_ERROR, "%s", reason);
    return FALSE;
}

/* Makes the failure an error. The project is not at fault if the operator's limit is lower than the recipe
 * asks for. */
static gboolean end_with_operator_limit(const CellAttempt *attempt, const char *setting)
{
    step_latest(attempt)->state = STEP_STOPPED;
    outcome_set_state(
        attempt->outcome, CELL_ERROR,
        "%s, which is less than the recipe asks for; raise %s in the daemon's config.yml%s",
        attempt->outcome->reason, setting,
        attempt->env->job->untrusted ? ". A fork also gets no more than its base branch's recipe" : "");
    return FALSE;
}

static gboolean fail_for_memory(const CellAttempt *attempt, const ExitInfo *exit_info)
{
    /* Drop the log's findings about the same kill, which have less detail. */
    GPtrArray *failures = attempt->outcome->failures;
    for (guint i = failures->len; i-- > 0;)
        if (((const Failure *)failures->pdata[i])->category == CATEGORY_OUT_OF_MEMORY)
            g_ptr_array_remove_index(failures, i);

    const LargestProcess *largest = &exit_info->largest;
    g_autofree char *limit = g_format_size_full(attempt->env->job->limits.memory, G_FORMAT_SIZE_IEC_UNITS);
    const char *process = largest->name ? largest->name : "the step";
    g_autofree char *message =
        g_strdup_printf("out of memory: %s was killed %s the limit of %s%s%s", process,
                        exit_info->below_limit ? "below" : "at", limit,
                        largest->source ? " while compiling " : "", largest->source ? largest->source : "");
    step_fail(attempt, &(DetectedFailure){CATEGORY_OUT_OF_MEMORY, process, largest->source, message, NULL});
    if (exit_info->below_limit) {
        step_latest(attempt)->state = STEP_STOPPED;
        outcome_set_state(attempt->outcome, CELL_ERROR,
                          "the machine ran %s; use fewer slots, or lower limits.memory", message);
        return FALSE;
    }
    attempt->outcome->peak_memory = attempt->env->job->limits.memory;
    return attempt->env->recipe->memory_limit > attempt->outcome->peak_memory &&
           end_with_operator_limit(attempt, "limits.memory");
}

static gboolean fail_for_time(const CellAttempt *attempt, const char *name)
{
    g_autofree char *message =
        g_strdup_printf("step %s was stopped at the time limit of %" G_GINT64_FORMAT " s", name,
                        attempt->env->job->limits.time);
    step_fail(attempt, &(DetectedFailure){CATEGORY_TIMEOUT, name, NULL, message, NULL});
    return attempt->env->recipe->time_limit > attempt->env->job->limits.time &&
           end_with_operator_limit(attempt, "limits.time");
}

static gboolean end_with_process_limit(const CellAttempt *attempt, const char *name)
{
    g_autofree char *reason = g_strdup_printf(
        "step %s was stopped at the limit of %d processes and threads (limits.processes in config.yml)", name,
        attempt->env->job->limits.processes);
    return step_end_with_error(attempt, reason);
}

/* Whether the step failed for lack of a network, a card or a writable system. The build and test steps never
 * have those, so this is not a fault of the machine. */
static gboolean is_denied_by_sandbox(const Failure *failure)
{
    static const char DENIED[] =
        "resol[uv]|network|download|connect|clone|\\bcuda|gpu|nvidia|read-only|permission denied";
    return failure->category == CATEGORY_INFRASTRUCTURE &&
           (g_str_equal(failure->step, STEP_BUILD) || g_str_equal(failure->step, STEP_TEST)) &&
           g_regex_match_simple(DENIED, failure->text, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           !strstr(failure->text, "No space left");
}

/* Builds often try something that the sandbox denies and then carry on. So any other recognised failure is
 * preferred as the root cause. */
static const Failure *choose_root_cause(GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        const Failure *failure = failures->pdata[i];
        if (is_denied_by_sandbox(failure) || (i > 0 && failure->category == CATEGORY_UNKNOWN))
            continue;
        g_ptr_array_insert(failures, 0, g_ptr_array_steal_index(failures, i));
        break;
    }
    return failures->pdata[0];
}

static gboolean fail_for_status(const CellAttempt *attempt, const char *name, int status)
{
    g_autofree char *message = g_strdup_printf("step %s exited with status %d", name, status);
    if (attempt->outcome->failures->len == 0)
        return step_fail(attempt, &(DetectedFailure){CATEGORY_UNKNOWN, name, NULL, message, NULL});

    job_log_note(attempt->log, "%s", message);
    const Failure *cause = choose_root_cause(attempt->outcome->failures);
    if (cause->category == CATEGORY_INFRASTRUCTURE && !is_denied_by_sandbox(cause)) {
        outcome_set_state(attempt->outcome, CELL_ERROR, "step %s was let down by the machine: %s", name,
                          cause->text);
    } else if (attempt->env->cross && strstr(cause->text, "Exec format error")) {
        outcome_set_state(attempt->outcome, CELL_ERROR,
                          "step %s started a program of the other CPU; put $HEDDLE_EMULATOR before it", name);
    } else {
        step_latest(attempt)->state = STEP_FAILED;
        outcome_set_state(attempt->outcome, CELL_FAILED, "%s", message);
    }
    return FALSE;
}

void step_take_failures(const CellAttempt *attempt, const StepRun *run, gboolean only_text_explains)
{
    GPtrArray *failures = triage_finish(run->triage, only_text_explains);
    EACH (Failure, failure, failures) {
        failure->step = g_strdup(step_latest(attempt)->name);
        failure->line = job_log_locate(attempt->log, failure->line);
    }
    g_ptr_array_extend_and_steal(attempt->outcome->failures, failures);
}

gboolean step_evaluate(const CellAttempt *attempt, const StepRun *run)
{
    const char *name = step_latest(attempt)->name;
    const ExitInfo *exit_info = &run->exit_info;
    switch (exit_info->kind) {
    case EXIT_REASON_CANCELLED:
        job_log_note(attempt->log, "step %s was stopped", name);
        outcome_set_state(attempt->outcome, CELL_CANCELLED, "stopped in step %s", name);
        return FALSE;
    case EXIT_REASON_NEVER_STARTED:
        return step_end_with_error(
            attempt, "the sandbox could not be set up; the log says why, and so may `heddle doctor`");
    case EXIT_REASON_OUT_OF_MEMORY:
        step_take_failures(attempt, run, FALSE);
        return fail_for_memory(attempt, exit_info);
    case EXIT_REASON_OUT_OF_PROCESSES:
        return end_with_process_limit(attempt, name);
    case EXIT_REASON_OUT_OF_TIME:
        step_take_failures(attempt, run, FALSE);
        return fail_for_time(attempt, name);
    case EXIT_REASON_EXITED:
        break;
    }
    if (exit_info->status == 0) {
        step_latest(attempt)->state = STEP_PASSED;
        return TRUE;
    }
    step_take_failures(attempt, run, !run->silent);
    return fail_for_status(attempt, name, exit_info->status);
}

Step *step_begin(const CellAttempt *attempt, const char *name)
{
    Step *step = outcome_add_step(attempt->outcome, name, STEP_STOPPED);
    step->line = job_log_note(attempt->log, "step %s", name);
    return step;
}

void step_run_clear(StepRun *run)
{
    exit_info_clear(&run->exit_info);
    g_clear_pointer(&run->triage, triage_free);
}

gboolean step_execute(const CellAttempt *attempt, const char *script, TestOutputScan *output_scan,
                      StepRun *run)
{
    const CellEnv *env = attempt->env;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) secrets = secrets_for_step(env, step_latest(attempt)->name, attempt->log, &error);
    gint64 first_line = job_log_line(attempt->log);
    run->triage = triage_new(env->recipe->triage, env->axes, first_line);

    g_auto(GStrv) command = secrets ? cell_env_command(env, script, secrets, &error) : NULL;
    OutputSinks output = {attempt->log, run->triage, output_scan};
    /* Mask the secrets of every step, since an earlier step may have left its secret in a file. */
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(SecretMask) mask = secret_mask_new(masked, on_output, &output);
    Supervision supervision = {
        .sandbox = env->sandbox,
        .folder = env->project,
        .command = (const char *const *)command,
        .memory_limit = env->job->limits.memory,
        .process_limit = env->job->limits.processes,
        .deadline = attempt->deadline,
        .on_output = secret_mask_feed,
        .context = mask,
    };
    gint64 start = g_get_monotonic_time();
    gboolean ran = command && supervise(&supervision, &run->exit_info, &error);
    secret_mask_flush(mask);
    if (!ran || !job_log_flush(attempt->log, &error))
        return step_end_with_error(attempt, error->message);

    run->duration_ms = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    run->silent = job_log_line(attempt->log) == first_line;
    step_latest(attempt)->duration_ms += run->duration_ms;
    attempt->outcome->peak_memory = MAX(attempt->outcome->peak_memory, run->exit_info.peak_memory);
    return TRUE;
}

gboolean step_run(const CellAttempt *attempt, const char *name, const char *script)
{
    step_begin(attempt, name);
    g_auto(StepRun) run = {0};
    return step_execute(attempt, script, NULL, &run) && step_evaluate(attempt, &run);
}
