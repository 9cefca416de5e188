#include "runners/report/test_cases.h"

#include "matrix/model/each.h"

static JunitCase *add_case(GPtrArray *cases, const char *name, TestState state)
{
    JunitCase *test = g_new(JunitCase, 1);
    *test = (JunitCase){.name = g_strdup(name), .state = state, .only_in_output = TRUE};
    g_ptr_array_add(cases, test);
    return test;
}

GPtrArray *test_cases_from_output(const RunnerResults *runners)
{
    GPtrArray *cases = junit_cases_new();
    EACH (const RunnerCase, test, runners->cases)
        add_case(cases, test->name, test->state)->earlier_failures = test->earlier_failures;
    return cases;
}

/* Of several cases with one name, the first. */
static GHashTable *index_by_name(const GPtrArray *cases)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = cases->len; i-- > 0;)
        g_hash_table_insert(by_name, ((JunitCase *)cases->pdata[i])->name, cases->pdata[i]);
    return by_name;
}

/* Meson's report puts the project's name and a dot before that of a program. */
static GHashTable *index_without_project(const GPtrArray *cases)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (JunitCase, test, cases)
        for (char *dot = test->name; !test->only_in_output && (dot = strchr(dot, '.'));)
            g_hash_table_insert(by_name, ++dot, test);
    return by_name;
}

void test_cases_add_retries(GPtrArray *cases, const RunnerResults *runners)
{
    g_autoptr(GHashTable) by_name = index_by_name(cases);
    EACH (const RunnerCase, retried, runners->cases) {
        JunitCase *test = g_hash_table_lookup(by_name, retried->name);
        if (test)
            test->earlier_failures = MAX(test->earlier_failures, retried->earlier_failures);
    }
}

/* The program may have written a report of its own. */
static void expect_failures(GHashTable *by_name, const TestProgram *program)
{
    EACH (const RunnerCase, failed, program->runners->cases) {
        JunitCase *test = g_hash_table_lookup(by_name, failed->name);
        if (test && failed->state == TEST_FAILED && test->state == TEST_FAILED && !test->is_program)
            junit_case_expect_failure(test);
    }
}

static void fail_program(JunitCase *test, const TestProgram *program)
{
    test->state = TEST_FAILED;
    test->is_program = TRUE;
    test->only_in_output = FALSE;
    g_free(test->message);
    test->message = g_strdup(program->runners->failure.text);
    g_free(test->detail);
    test->detail = g_strdup(program->detail);
}

static gboolean ran_no_case(const RunnerResults *runners)
{
    return runners->summary.text && runners->cases_run + runners->programs_passed == 0;
}

/* The log does not tell a program that passed from one that exited with its SKIP_RETURN_CODE, maybe in the
 * middle of a case. `test` is the program in a report or in CTest's output, or NULL. */
static gboolean has_hidden_failure(const TestProgram *program, const JunitCase *test)
{
    return program->runners->failure.text && (test || program->by_meson || !program->runners->cut_short);
}

CtestFindings test_cases_add_programs(GPtrArray *cases, const GPtrArray *programs,
                                      const RunnerResults *runners, CaseCounts *counts)
{
    CtestFindings findings = {0};
    g_autoptr(GHashTable) by_name = index_by_name(cases);
    g_autoptr(GHashTable) of_meson = NULL;
    g_autoptr(GHashTable) counted = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const TestProgram, program, programs) {
        const RunnerResults *own = program->runners;
        JunitCase *test = g_hash_table_lookup(by_name, program->name);
        if (!test && program->by_meson)
            test = g_hash_table_lookup(of_meson = of_meson ?: index_without_project(cases), program->name);
        if (program->passed && program->meant_to_fail) {
            expect_failures(by_name, program);
            findings.ran++;
            continue;
        }
        if (own->summary.text && g_hash_table_add(counted, program->name)) {
            case_counts_add(counts, &own->counts);
            gint64 *as_one = program->passed ? &counts->passed : &counts->failed;
            *as_one -= *as_one > 0 && runners->counts.passed + runners->counts.failed > 0;
        }
        if (!program->passed || g_hash_table_contains(runners->not_run, program->name) ||
            (test && test->state == TEST_SKIPPED && (!own->failure.text || own->cut_short)))
            continue;

        if (has_hidden_failure(program, test)) {
            if (!test)
                g_hash_table_insert(by_name, program->name,
                                    test = add_case(cases, program->name, TEST_FAILED));
            fail_program(test, program);
            findings.failed++;
        } else if (ran_no_case(own)) {
            findings.ran_no_case++;
            if (test && test->state == TEST_PASSED)
                test->state = TEST_SKIPPED;
        } else {
            findings.ran++;
            if (test && own->retries > 0)
                test->earlier_failures = MAX(test->earlier_failures, 1);
        }
    }
    return findings;
}
