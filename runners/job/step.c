#include "runners/job/step.h"

#include "matrix/model/each.h"
#include "matrix/model/mask.h"
#include "runners/job/secrets.h"
#include "runners/system/proxy_variables.h"

typedef struct {
    JobLog *log;
    Triage *triage;
    Scrutiny *scrutiny; /* or NULL */
} Output;

static void on_output(const char *data, gsize length, gpointer context)
{
    const Output *output = context;
    job_log_write(output->log, data, length);
    triage_feed(output->triage, data, length);
    if (output->scrutiny)
        scrutiny_feed(output->scrutiny, data, length);
}

Step *step_latest(const Attempt *attempt)
{
    return attempt->outcome->steps->pdata[attempt->outcome->steps->len - 1];
}

void step_skip(const Attempt *attempt, const char *name, const char *reason)
{
    Step *step = outcome_add_step(attempt->outcome, name, STEP_SKIPPED);
    step->reason = g_strdup(reason);
    step->line = job_log_note(attempt->log, "step %s is skipped: %s", name, reason);
}

gboolean step_fail(const Attempt *attempt, const Witness *witness)
{
    gint64 line = job_log_note(attempt->log, "%s", witness->message);
    g_autofree char *text = g_strdelimit(g_strconcat(LOG_NOTE_PREFIX, witness->message, NULL), "\r\n", ' ');
    Failure *failure = triage_witness(witness->category, witness->subject, witness->file, text, line);
    if (witness->hint) {
        g_free(failure->hint);
        failure->hint = g_strdup(witness->hint);
    }
    Step *step = step_latest(attempt);
    step->state = STEP_FAILED;
    failure->step = g_strdup(step->name);
    g_ptr_array_insert(attempt->outcome->failures, 0, failure);
    outcome_conclude(attempt->outcome, CELL_FAILED, "%s", witness->message);
    return FALSE;
}

gboolean step_give_up(const Attempt *attempt, const char *reason)
{
    job_log_note(attempt->log, "%s", reason);
    outcome_conclude(attempt->outcome, CELL_ERROR, "%s", reason);
    return FALSE;
}

/* The project is not broken by a limit that is lower than its recipe asks for. */
static gboolean blame_operator(const Attempt *attempt, const char *setting)
{
    step_latest(attempt)->state = STEP_STOPPED;
    outcome_conclude(
        attempt->outcome, CELL_ERROR,
        "%s, which is less than the recipe asks for; raise %s in the daemon's config.yml%s",
        attempt->outcome->reason, setting,
        attempt->stage->job->untrusted ? ". A fork also gets no more than its base branch's recipe" : "");
    return FALSE;
}

static gboolean fail_for_memory(const Attempt *attempt, const Ending *ending)
{
    /* What the text shows of the same kill says less. */
    GPtrArray *failures = attempt->outcome->failures;
    for (guint i = failures->len; i-- > 0;)
        if (((const Failure *)failures->pdata[i])->category == CATEGORY_OUT_OF_MEMORY)
            g_ptr_array_remove_index(failures, i);

    const Hog *hog = &ending->hog;
    g_autofree char *limit = g_format_size_full(attempt->stage->job->limits.memory, G_FORMAT_SIZE_IEC_UNITS);
    const char *process = hog->name ? hog->name : "the step";
    g_autofree char *message = g_strdup_printf(
        "out of memory: %s was killed %s the limit of %s%s%s", process, ending->below_limit ? "below" : "at",
        limit, hog->source ? " while compiling " : "", hog->source ? hog->source : "");
    step_fail(attempt, &(Witness){CATEGORY_OUT_OF_MEMORY, process, hog->source, message, NULL});
    if (ending->below_limit) {
        step_latest(attempt)->state = STEP_STOPPED;
        outcome_conclude(attempt->outcome, CELL_ERROR,
                         "the machine ran %s; use fewer slots, or lower limits.memory", message);
        return FALSE;
    }
    attempt->outcome->peak_memory = attempt->stage->job->limits.memory;
    return attempt->stage->recipe->memory_limit > attempt->outcome->peak_memory &&
           blame_operator(attempt, "limits.memory");
}

static gboolean fail_for_time(const Attempt *attempt, const char *name)
{
    g_autofree char *message =
        g_strdup_printf("step %s was stopped at the time limit of %" G_GINT64_FORMAT " s", name,
                        attempt->stage->job->limits.time);
    step_fail(attempt, &(Witness){CATEGORY_TIMEOUT, name, NULL, message, NULL});
    return attempt->stage->recipe->time_limit > attempt->stage->job->limits.time &&
           blame_operator(attempt, "limits.time");
}

static gboolean give_up_for_processes(const Attempt *attempt, const char *name)
{
    g_autofree char *reason = g_strdup_printf(
        "step %s was stopped at the limit of %d processes and threads (limits.processes in config.yml)", name,
        attempt->stage->job->limits.processes);
    return step_give_up(attempt, reason);
}

/* The build and test steps never have a network, a card or a writable system, so missing them is no accident.
 */
static gboolean misses_what_is_withheld(const Failure *failure)
{
    static const char WITHHELD[] =
        "resol[uv]|network|download|connect|clone|\\bcuda|gpu|nvidia|read-only|permission denied";
    return failure->category == CATEGORY_INFRASTRUCTURE &&
           (g_str_equal(failure->step, STEP_BUILD) || g_str_equal(failure->step, STEP_TEST)) &&
           g_regex_match_simple(WITHHELD, failure->text, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           !strstr(failure->text, "No space left");
}

/* Builds often try such a thing and carry on, so any other failure that was recognised comes first. */
static const Failure *settle_root_cause(GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        const Failure *failure = failures->pdata[i];
        if (misses_what_is_withheld(failure) || (i > 0 && failure->category == CATEGORY_UNKNOWN))
            continue;
        g_ptr_array_insert(failures, 0, g_ptr_array_steal_index(failures, i));
        break;
    }
    return failures->pdata[0];
}

static gboolean fail_for_status(const Attempt *attempt, const char *name, int status)
{
    g_autofree char *message = g_strdup_printf("step %s exited with status %d", name, status);
    if (attempt->outcome->failures->len == 0)
        return step_fail(attempt, &(Witness){CATEGORY_UNKNOWN, name, NULL, message, NULL});

    job_log_note(attempt->log, "%s", message);
    const Failure *cause = settle_root_cause(attempt->outcome->failures);
    if (cause->category == CATEGORY_INFRASTRUCTURE && !misses_what_is_withheld(cause)) {
        outcome_conclude(attempt->outcome, CELL_ERROR, "step %s was let down by the machine: %s", name,
                         cause->text);
    } else if (attempt->stage->cross && strstr(cause->text, "Exec format error")) {
        outcome_conclude(attempt->outcome, CELL_ERROR,
                         "step %s started a program of the other CPU; put $HEDDLE_EMULATOR before it", name);
    } else {
        step_latest(attempt)->state = STEP_FAILED;
        outcome_conclude(attempt->outcome, CELL_FAILED, "%s", message);
    }
    return FALSE;
}

void step_take_failures(const Attempt *attempt, const StepRun *run, gboolean only_text_explains)
{
    GPtrArray *failures = triage_finish(run->triage, only_text_explains);
    EACH (Failure, failure, failures) {
        failure->step = g_strdup(step_latest(attempt)->name);
        failure->line = job_log_locate(attempt->log, failure->line);
    }
    g_ptr_array_extend_and_steal(attempt->outcome->failures, failures);
}

gboolean step_judge(const Attempt *attempt, const StepRun *run)
{
    const char *name = step_latest(attempt)->name;
    const Ending *ending = &run->ending;
    switch (ending->kind) {
    case ENDING_CANCELLED:
        job_log_note(attempt->log, "step %s was stopped", name);
        outcome_conclude(attempt->outcome, CELL_CANCELLED, "stopped in step %s", name);
        return FALSE;
    case ENDING_NEVER_STARTED:
        return step_give_up(attempt,
                            "the sandbox could not be set up; the log says why, and so may `heddle doctor`");
    case ENDING_OUT_OF_MEMORY:
        step_take_failures(attempt, run, FALSE);
        return fail_for_memory(attempt, ending);
    case ENDING_OUT_OF_PROCESSES:
        return give_up_for_processes(attempt, name);
    case ENDING_OUT_OF_TIME:
        step_take_failures(attempt, run, FALSE);
        return fail_for_time(attempt, name);
    case ENDING_EXITED:
        break;
    }
    if (ending->status == 0) {
        step_latest(attempt)->state = STEP_PASSED;
        return TRUE;
    }
    step_take_failures(attempt, run, !run->silent);
    return fail_for_status(attempt, name, ending->status);
}

Step *step_begin(const Attempt *attempt, const char *name)
{
    Step *step = outcome_add_step(attempt->outcome, name, STEP_STOPPED);
    step->line = job_log_note(attempt->log, "step %s", name);
    return step;
}

void step_run_clear(StepRun *run)
{
    ending_clear(&run->ending);
    g_clear_pointer(&run->triage, triage_free);
}

gboolean step_execute(const Attempt *attempt, const char *script, Scrutiny *scrutiny, StepRun *run)
{
    const Stage *stage = attempt->stage;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) secrets = secrets_for_step(stage, step_latest(attempt)->name, attempt->log, &error);
    gint64 first_line = job_log_line(attempt->log);
    run->triage = triage_new(stage->recipe->triage, stage->axes, first_line);

    g_auto(GStrv) command = secrets ? stage_command(stage, script, secrets, &error) : NULL;
    Output output = {attempt->log, run->triage, scrutiny};
    /* Those of every step, since one may leave its own in a file. */
    g_auto(GStrv) masked = proxy_variables_secrets(stage->job->secrets);
    g_autoptr(Mask) mask = mask_new(masked, on_output, &output);
    Supervision supervision = {
        .sandbox = stage->sandbox,
        .folder = stage->project,
        .command = (const char *const *)command,
        .memory_limit = stage->job->limits.memory,
        .process_limit = stage->job->limits.processes,
        .deadline = attempt->deadline,
        .on_output = mask_feed,
        .context = mask,
    };
    gint64 start = g_get_monotonic_time();
    gboolean ran = command && supervise(&supervision, &run->ending, &error);
    mask_flush(mask);
    if (!ran || !job_log_settle(attempt->log, &error))
        return step_give_up(attempt, error->message);

    run->duration_ms = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    run->silent = job_log_line(attempt->log) == first_line;
    step_latest(attempt)->duration_ms += run->duration_ms;
    attempt->outcome->peak_memory = MAX(attempt->outcome->peak_memory, run->ending.peak_memory);
    return TRUE;
}

gboolean step_run(const Attempt *attempt, const char *name, const char *script)
{
    step_begin(attempt, name);
    g_auto(StepRun) run = {0};
    return step_execute(attempt, script, NULL, &run) && step_judge(attempt, &run);
}
