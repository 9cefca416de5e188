#include "matrix/model/text.h"
#include "matrix/triage/runner_syntax.h"

#include <string.h>

/* A failure's context has this many lines. */
#define CONTEXT_LINES 10
#define RECENT_BYTES ((gsize)CONTEXT_LINES * (LINE_MAX_BYTES + 1))
#define MAX_COUNT G_MAXINT32

typedef struct {
    const RunnerSyntax *syntax;
    Pattern *pattern;
} CompiledSyntax;

typedef struct {
    GArray *rows; /* CompiledSyntax */
    Pattern *any; /* matches what any row matches, so that an ordinary line costs one match */
} SyntaxTable;

static gpointer make_syntax_table(G_GNUC_UNUSED gpointer unused)
{
    static const RunnerSyntax *const TABLES[] = {RUNNER_SYNTAX_BUILD_TOOLS, RUNNER_SYNTAX_CPP,
                                                 RUNNER_SYNTAX_PYTHON};
    SyntaxTable *table = g_new(SyntaxTable, 1);
    table->rows = g_array_new(FALSE, FALSE, sizeof(CompiledSyntax));
    g_autoptr(GString) any = g_string_new("^(?:");
    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        for (const RunnerSyntax *syntax = TABLES[i]; syntax->pattern; syntax++) {
            g_autofree char *anchored = g_strconcat("^(?:", syntax->pattern, ")", NULL);
            CompiledSyntax row = {syntax, pattern_new(anchored)};
            g_string_append_printf(any, "%s%s", table->rows->len ? "|" : "", syntax->pattern);
            g_array_append_val(table->rows, row);
        }
    }
    table->any = pattern_new(g_string_append_c(any, ')')->str);
    return table;
}

RunnerOutput *runner_output_new(const TriageRules *rules)
{
    RunnerOutput *output = g_new(RunnerOutput, 1);
    *output = (RunnerOutput){
        .rules = rules, .matcher = matcher_new(), .runs = runner_runs_new(), .recent = g_string_new(NULL)};
    return output;
}

void runner_output_free(RunnerOutput *output)
{
    matcher_free(output->matcher);
    runner_runs_free(output->runs);
    g_string_free(output->recent, TRUE);
    g_free(output);
}

void runner_output_read(RunnerOutput *output, const Line *line)
{
    static GOnce once = G_ONCE_INIT;
    const SyntaxTable *table = g_once(&once, make_syntax_table, NULL);
    if (output->recent->len > 4 * RECENT_BYTES)
        g_string_erase(output->recent, 0, (gssize)(output->recent->len - RECENT_BYTES));
    g_string_append_c(g_string_append_len(output->recent, line->text, (gssize)line->length), '\n');
    if (!matcher_find(output->matcher, table->any, line->text, line->length))
        return;

    /* The names of cases are stored, so they must be valid UTF-8. */
    g_autofree char *text = g_utf8_make_valid(line->text, (gssize)line->length);
    for (guint i = 0; i < table->rows->len; i++) {
        const CompiledSyntax *row = &g_array_index(table->rows, CompiledSyntax, i);
        if (matcher_find(output->matcher, row->pattern, text, strlen(text))) {
            output->line = line;
            output->runner = row->syntax->runner;
            row->syntax->read(output);
            return;
        }
    }
}

RunnerResults *runner_output_finish(RunnerOutput *output)
{
    return runner_results_new(runner_runs_finish(output->runs));
}

RunnerRun *runner_output_current(RunnerOutput *output)
{
    return runner_runs_find_open(output->runs, output->runner)
               ?: runner_runs_open(output->runs, output->runner, NULL);
}

RunnerRun *runner_output_current_between_cases(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    return run->running ? runner_runs_open(output->runs, output->runner, NULL) : run;
}

RunnerRun *runner_output_just_closed(const RunnerOutput *output)
{
    RunnerRun *run = runner_runs_last_closed(output->runs);
    return run && run->runner == output->runner ? run : NULL;
}

gint64 runner_output_number(const RunnerOutput *output, const char *pattern)
{
    g_autofree char *text = g_utf8_make_valid(output->line->text, -1);
    g_autofree char *digits = text_find(pattern, text);
    return digits ? MIN(g_ascii_strtoll(digits, NULL, 10), MAX_COUNT) : 0;
}

/* Where the last `count` lines start. */
static const char *find_last_lines(const GString *recent, int count)
{
    const char *at = recent->str + recent->len;
    for (; count > 0 && at > recent->str; count--)
        for (at--; at > recent->str && at[-1] != '\n';)
            at--;
    return at;
}

char *runner_output_earlier_line(const RunnerOutput *output, int back)
{
    const char *start = find_last_lines(output->recent, back + 1),
               *next = find_last_lines(output->recent, back);
    return g_strndup(start, next > start ? next - start - 1 : 0);
}

CaseCounts runner_output_counts(const RunnerOutput *output)
{
    return (CaseCounts){runner_output_number(output, "(\\d+) passed"),
                        runner_output_number(output, "(\\d+) failed(?! as expected)"),
                        runner_output_number(output, "(\\d+) (?:skipped|ignored)")};
}

void runner_output_quote_summary(const RunnerOutput *output, RunnerRun *run)
{
    g_free(run->summary.text);
    run->summary = line_quote(output->line);
}

void runner_output_fail(const RunnerOutput *output, RunnerRun *run)
{
    g_clear_pointer(&run->failure.text, g_free);
    if (triage_rules_ignore_line(output->rules, output->line->text))
        return;
    run->failure = line_quote(output->line);
    g_free(run->failure_context);
    run->failure_context = g_strdup(find_last_lines(output->recent, CONTEXT_LINES));
}

void runner_output_conclude(RunnerOutput *output, RunnerRun *run, gboolean failed)
{
    runner_output_quote_summary(output, run);
    if (failed)
        runner_output_fail(output, run);
    else
        g_clear_pointer(&run->failure.text, g_free);
    runner_runs_close(output->runs, run);
}

void runner_read_banner(RunnerOutput *output)
{
    runner_runs_open(output->runs, output->runner, output->line->text);
}

void runner_read_summary(RunnerOutput *output)
{
    RunnerRun *run = runner_output_current(output);
    run->counts = runner_output_counts(output);
    run->expected_failures = runner_output_number(output, "(\\d+) failed as expected");
    run->counts.skipped += run->expected_failures;
    runner_output_conclude(output, run, run->counts.failed > 0);
}
