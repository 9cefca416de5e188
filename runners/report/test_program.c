#include "runners/report/test_program.h"

void test_program_finish(TestProgram *program, RunnerOutput *output, GString *head)
{
    program->runners = runner_output_finish(output);
    if (!program->runners->failure.text)
        return;
    if (head->len >= TEST_PROGRAM_HEAD_BYTES)
        g_string_append(head, program->runners->failure_contexts->pdata[0]);
    program->detail = g_utf8_make_valid(head->str, -1);
}

void test_program_free(TestProgram *program)
{
    g_free(program->name);
    g_clear_pointer(&program->runners, runner_results_free);
    g_free(program->detail);
    g_free(program);
}
