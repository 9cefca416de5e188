#include "matrix/verdict/step_findings.h"

#include "matrix/model/each.h"
#include "matrix/model/outcome.h"
#include "matrix/triage/triage.h"

struct OutputReader {
    const TriageRules *rules; /* or NULL */
    const Axes *axes;         /* or NULL */
    Triage *triage;
    TestOutputScan *scan; /* NULL unless it is a test step */
};

void step_findings_free(StepFindings *findings)
{
    g_ptr_array_unref(findings->failures);
    failure_free(findings->sanitizer);
    g_ptr_array_unref(findings->case_failures);
    g_free(findings->tests.fail.text);
    g_free(findings->runner_failure.text);
    g_free(findings->crash.text);
    g_free(findings->tests.sanitizer_broke.text);
    g_free(findings);
}

static const TestStep *find_test_step(const Recipe *recipe, const char *step)
{
    static const TestStep WITHOUT_PATTERNS;
    if (g_str_equal(step, STEP_TEST))
        return recipe ? &recipe->test : &WITHOUT_PATTERNS;
    if (g_str_equal(step, STEP_GPU_TEST))
        return recipe ? &recipe->gpu_test : &WITHOUT_PATTERNS;
    return NULL;
}

OutputReader *output_reader_new(const Recipe *recipe, const Axes *axes, const char *step, gint64 first_line)
{
    OutputReader *reader = g_new0(OutputReader, 1);
    reader->rules = recipe ? recipe->triage : NULL;
    /* These steps serve several cells, so their failures must not depend on the axes of one. */
    reader->axes =
        g_strv_contains((const char *[]){STEP_SETUP, STEP_FETCH, STEP_PUBLISH, NULL}, step) ? NULL : axes;
    reader->triage = triage_new(reader->rules, reader->axes, first_line);
    const TestStep *spec = find_test_step(recipe, step);
    reader->scan = spec ? test_output_scan_new(spec->pass, spec->fail, reader->rules, first_line) : NULL;
    return reader;
}

void output_reader_free(OutputReader *reader)
{
    triage_free(reader->triage);
    g_clear_pointer(&reader->scan, test_output_scan_free);
    g_free(reader);
}

void output_reader_feed(OutputReader *reader, const char *data, gsize length)
{
    triage_feed(reader->triage, data, length);
    if (reader->scan)
        test_output_scan_feed(reader->scan, data, length);
}

static gint64 line_in_log(LogCut cut, gint64 line)
{
    if (!cut.note_line || line < cut.note_line)
        return line;
    return line < cut.next_line ? cut.note_line : cut.note_line + 1 + line - cut.next_line;
}

static QuotedLine copy_quoted_line(QuotedLine quoted, LogCut cut)
{
    return (QuotedLine){g_strdup(quoted.text), line_in_log(cut, quoted.line)};
}

/* compute-sanitizer names the source line after the line that the triage quotes. */
static void add_source_hint(Failure *failure, const TestOutputScan *scan)
{
    const char *location = test_output_scan_find_location(scan, failure->line);
    if (!location || failure->category != CATEGORY_GPU_MEMORY_ERROR)
        return;
    g_autofree char *valid = g_utf8_make_valid(location, -1);
    g_free(failure->hint);
    failure->hint = g_strdup_printf("compute-sanitizer caught it at %s", valid);
}

static void place_failure(Failure *failure, const OutputReader *reader, const char *step, LogCut cut)
{
    if (reader->scan)
        add_source_hint(failure, reader->scan);
    failure->step = g_strdup(step);
    failure->line = line_in_log(cut, failure->line);
}

static void finish_test_output(const OutputReader *reader, LogCut cut, StepFindings *findings)
{
    const TestOutputFacts *facts = test_output_scan_finish(reader->scan);
    findings->tests = *facts;
    findings->tests.fail = copy_quoted_line(facts->fail, cut);
    findings->tests.sanitizer_broke = copy_quoted_line(facts->sanitizer_broke, cut);

    g_autoptr(GPtrArray) found = test_output_scan_take_sanitizer_failures(reader->scan);
    if (found->len > 0 && ((const Failure *)found->pdata[0])->category == CATEGORY_GPU_MEMORY_ERROR)
        findings->sanitizer = g_ptr_array_steal_index(found, 0);
}

/* The first failure in a test's own detail, or NULL. */
static Failure *triage_case(const OutputReader *reader, const FailedCase *test)
{
    g_autoptr(Triage) triage = triage_new(reader->rules, reader->axes, 1);
    /* Under CTest's heading, a program's output gives the signature that it would have in CTest's log. */
    g_autofree char *heading = test->is_program
                                   ? g_strdup_printf("1/1 Test #1: %s ...***Failed 0 sec", test->name)
                                   : g_strdup(test->message ? test->message : "");
    g_autofree char *output = g_strconcat(heading, "\n", test->detail, NULL);
    triage_feed(triage, output, strlen(output));
    g_autoptr(GPtrArray) failures = triage_finish(triage, FALSE);
    const Failure *first = failures->len ? failures->pdata[0] : NULL;
    return first && !(test->is_program && first->line == 1) ? g_ptr_array_steal_index(failures, 0) : NULL;
}

const RunnerResults *output_reader_runner_results(OutputReader *reader)
{
    return test_output_scan_finish(reader->scan)->runners;
}

static QuotedLine find_unexpected_crash(OutputReader *reader, const StepObservations *observed, LogCut cut)
{
    const GArray *crashes = output_reader_runner_results(reader)->crashes;
    return (guint64)observed->expected_crashes < crashes->len
               ? copy_quoted_line(g_array_index(crashes, QuotedLine, observed->expected_crashes), cut)
               : (QuotedLine){0};
}

StepFindings *output_reader_finish(OutputReader *reader, const StepObservations *observed, LogCut cut)
{
    StepFindings *findings = g_new0(StepFindings, 1);
    if (reader->scan && !observed->prints_committed_logs)
        findings->runner_failure = copy_quoted_line(output_reader_runner_results(reader)->failure, cut);
    if (reader->scan)
        findings->crash = find_unexpected_crash(reader, observed, cut);
    /* A limit or a report explains a failure by itself. An exit status or a runner's summary does not, so
     * then the triage gives its best guess even if no rule matches. */
    gboolean only_output_explains =
        observed->exit_reason == EXIT_REASON_EXITED && !observed->output.is_empty &&
        (observed->status != 0 || observed->unbuilt_source || findings->runner_failure.text);
    findings->failures = triage_finish(reader->triage, only_output_explains);
    if (reader->scan)
        finish_test_output(reader, cut, findings);
    EACH (Failure, failure, findings->failures)
        place_failure(failure, reader, observed->step, cut);
    if (findings->sanitizer)
        place_failure(findings->sanitizer, reader, observed->step, cut);

    findings->case_failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free);
    EACH (const FailedCase, test, observed->reports.failed_cases)
        g_ptr_array_add(findings->case_failures, triage_case(reader, test));
    return findings;
}
