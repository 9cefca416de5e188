#include "runners/job/steps/benchmark_process.h"

#include "matrix/model/benchmark.h"
#include "runners/gpu/nvml.h"
#include "runners/job/workspace.h"
#include "runners/report/benchmark_report.h"
#include "runners/report/report_files.h"
#include "runners/system/proxy_variables.h"

void benchmark_process_clear(BenchmarkProcess *process)
{
    g_clear_pointer(&process->figures, g_ptr_array_unref);
    g_clear_pointer(&process->problem, g_free);
}

typedef struct {
    const Card *card;
    GArray *readings;
} CardReadings;

static void read_card(gpointer context)
{
    const CardReadings *taken = context;
    CardReading reading = nvml_read_card(taken->card);
    g_array_append_val(taken->readings, reading);
}

typedef struct {
    GStrv secrets;
    GPtrArray *figures;
} ReportTarget;

static gboolean parse_report(const char *name, const char *text, gsize length, gpointer context,
                             GError **error)
{
    const ReportTarget *target = context;
    return benchmark_report_parse(name + strspn(name, "/"), text, length, target->secrets, target->figures,
                                  error);
}

static char *explain_exit(const CellAttempt *attempt, StepRun *run)
{
    const StepVerdict *verdict = step_judge(attempt, run);
    const Failure *cause = verdict->failures->len ? verdict->failures->pdata[0] : NULL;
    if (verdict->state == STEP_PASSED)
        return NULL;
    const char *text =
                   cause ? cause->text +
                               (g_str_has_prefix(cause->text, LOG_NOTE_PREFIX) ? strlen(LOG_NOTE_PREFIX) : 0)
                         : verdict->reason,
               *missed = run->observed->missed_input;
    return missed ? g_strdup_printf("%s; %s is not among benchmark.inputs", text, missed) : g_strdup(text);
}

static void read_figures(BenchmarkProcess *process, ReportFiles *reports, const StepRun *run, GStrv masked)
{
    g_autoptr(GPtrArray) figures = benchmark_figures_new();
    g_autoptr(GError) error = NULL;
    if (!reports && !process->problem)
        benchmark_figures_add(figures, STEP_BENCHMARK, (double)run->run_time / G_TIME_SPAN_SECOND, NULL);
    if (reports && !report_files_parse(reports, parse_report, &(ReportTarget){masked, figures}, &error))
        g_ptr_array_set_size(figures, 0);
    if (figures->len > 0) {
        process->end = PROCESS_MEASURED;
        process->figures = g_steal_pointer(&figures);
    } else if (!process->problem) {
        process->problem = g_strdup(error ? error->message : "the reports hold no benchmark that ran");
    }
}

BenchmarkProcess benchmark_process_run(const CellAttempt *side, const Card *card)
{
    const CellEnv *env = side->env;
    const TestStep *spec = &env->recipe->benchmark.step;
    g_auto(Outcome) outcome;
    outcome_init(&outcome, CELL_RUNNING);
    outcome_add_step(&outcome, STEP_BENCHMARK, STEP_STOPPED);
    const CellAttempt attempt = {side->env, side->log, &outcome, side->deadline};

    g_autofree char *checkout = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_auto(GStrv) masked = proxy_variables_secrets(env->job->secrets);
    g_autoptr(ReportFiles) reports =
        *spec->reports ? report_files_expect(checkout, env->job->source->subdirectory, spec->reports, masked)
                       : NULL;
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(CardReading));
    CardReadings taken = {card, readings};
    g_auto(StepRun) run = {.periodic = {read_card, &taken}};
    if (!step_execute(&attempt, spec->run, &run))
        return (BenchmarkProcess){PROCESS_STOPPED, .problem = g_strdup(outcome.reason)};
    read_card(&taken);

    BenchmarkProcess process = {PROCESS_FAILED, NULL, explain_exit(&attempt, &run),
                                observed_clocks_of_process(readings)};
    ExitReason exit_reason = run.observed->exit_reason;
    if (exit_reason == EXIT_REASON_EXITED)
        read_figures(&process, reports, &run, masked);
    else if (exit_reason == EXIT_REASON_OUT_OF_TIME)
        process.end = PROCESS_OUT_OF_TIME;
    else if (exit_reason == EXIT_REASON_CANCELLED || exit_reason == EXIT_REASON_NEVER_STARTED)
        process.end = PROCESS_STOPPED;
    return process;
}
