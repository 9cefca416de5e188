#include "runners/report/ctest_log.h"

#include "matrix/triage/pattern.h"
#include "runners/report/junit.h"

#include <string.h>

#define END_OF_OUTPUT "<end of output>"
#define MATCHED_PATTERN "Required regular expression found. Regex=["

struct CtestLog {
    LineSplitter splitter;
    const TriageRules *rules;
    Matcher *matcher;
    Pattern *first_line;
    GPtrArray *programs;
    /* The rest is about the entry that is being read. */
    TestProgram *program; /* or NULL */
    char *last_line;      /* how the entry's last line starts */
    RunnerOutput *output; /* NULL until the program's output starts */
    GString *head;
    gssize head_length; /* where the output ended in `head`, or -1 */
};

static void start_entry(CtestLog *log)
{
    g_autofree char *name = matcher_group(log->matcher, "name");
    log->program = g_new0(TestProgram, 1);
    log->program->name = g_utf8_make_valid(name, -1);
    g_free(log->last_line);
    log->last_line = g_strdup_printf("\"%s\" end time: ", name);
    g_string_truncate(log->head, 0);
    log->head_length = -1;
}

static void end_entry(CtestLog *log)
{
    TestProgram *program = g_steal_pointer(&log->program);
    g_autoptr(RunnerOutput) output = g_steal_pointer(&log->output);
    if (log->head_length >= 0)
        g_string_truncate(log->head, log->head_length);
    test_program_finish(program, output, log->head);
    if (log->programs->len < JUNIT_MAX_TESTS)
        g_ptr_array_add(log->programs, program);
    else
        test_program_free(program);
}

/* A pattern such as PASSED also matches the summary of a run in which only some cases passed. */
static gboolean asks_for_a_pass(const char *pattern)
{
    return g_regex_match_simple("^(?!.*fail).*(?:pass|\\bok\\b|success)", pattern,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A program may print such a log itself, so the last of these lines count. */
static void read_result(CtestLog *log, const char *text)
{
    TestProgram *program = log->program;
    if (g_str_equal(text, END_OF_OUTPUT)) {
        log->head_length = (gssize)log->head->len;
        program->passed = program->meant_to_fail = FALSE;
    } else if (g_str_equal(text, "Test Passed.")) {
        program->passed = TRUE;
    } else if (g_str_has_prefix(text, MATCHED_PATTERN)) {
        program->meant_to_fail = !asks_for_a_pass(text + strlen(MATCHED_PATTERN));
    }
}

static void take_line(gpointer context, const Line *line, const Line *previous)
{
    CtestLog *log = context;
    if (!log->program) {
        if (matcher_find(log->matcher, log->first_line, line->text, line->length))
            start_entry(log);
    } else if (!log->output) {
        if (g_str_equal(previous->text, "Output:"))
            log->output = runner_output_new(log->rules);
    } else if (g_str_has_prefix(line->text, log->last_line)) {
        end_entry(log);
    } else {
        read_result(log, line->text);
        if (g_str_equal(previous->text, "Test Pass Reason:"))
            log->program->passed = g_str_has_prefix(line->text, MATCHED_PATTERN);
        runner_output_read(log->output, line);
        if (log->head->len < TEST_PROGRAM_HEAD_BYTES)
            g_string_append_c(g_string_append(log->head, line->text), '\n');
    }
}

CtestLog *ctest_log_new(const TriageRules *rules)
{
    CtestLog *log = g_new0(CtestLog, 1);
    line_splitter_init(&log->splitter, 1, take_line, log);
    log->rules = rules;
    log->matcher = matcher_new();
    log->first_line = pattern_new("^\\d+/\\d+ Test: (?<name>.+)");
    log->programs = g_ptr_array_new_with_free_func((GDestroyNotify)test_program_free);
    log->head = g_string_new(NULL);
    return log;
}

void ctest_log_feed(const char *data, gsize length, gpointer log)
{
    line_splitter_feed(&((CtestLog *)log)->splitter, data, length);
}

GPtrArray *ctest_log_finish(CtestLog *log)
{
    line_splitter_finish(&log->splitter);
    GPtrArray *programs = log->programs;
    g_clear_pointer(&log->program, test_program_free);
    g_clear_pointer(&log->output, runner_output_free);
    g_free(log->last_line);
    g_string_free(log->head, TRUE);
    pattern_free(log->first_line);
    matcher_free(log->matcher);
    g_free(log);
    return programs;
}
