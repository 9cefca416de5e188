/* One run of a test program under CTest or Meson, as the log of that tool has it. */
#pragma once

#include "matrix/triage/runner_output.h"

/* A `detail` has this much of the start of the output. */
#define TEST_PROGRAM_HEAD_BYTES (24L * 1024)

typedef struct {
    char *name;
    gboolean by_meson;
    gboolean passed;        /* CTest's log also says so of a program that was skipped */
    gboolean meant_to_fail; /* its PASS_REGULAR_EXPRESSION is not about passing, or it has WILL_FAIL */
    RunnerResults *runners; /* what the test runners in its output say */
    char *detail;           /* if they say that a case failed: the start of the output, and their summary */
} TestProgram;

/* Sets `runners` and `detail`. `head` is the start of what `output` has read, and is changed. */
void test_program_finish(TestProgram *program, RunnerOutput *output, GString *head);
void test_program_free(TestProgram *program);
