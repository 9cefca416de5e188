/* Reads JUnit XML, as CTest, GoogleTest, Catch2, doctest and pytest write it. The text is untrusted. */
#pragma once

#include "matrix/model/test_result.h"

#define JUNIT_MAX_TESTS 100000

typedef struct {
    char *name;          /* with the class name before it, if that adds information */
    gboolean is_program; /* TRUE for CTest's tests, whose class name equals their name */
    TestState state;
    gint64 duration_ms;
    int earlier_failures;      /* failed tries that the test framework made before this one */
    char *message;             /* or NULL */
    char *detail;              /* for a failure, the start of its description and output; else NULL */
    gboolean expected_failure; /* it ran and failed as expected; its state is skipped */
    gboolean only_in_output;   /* the step's output names it, and no report does */
    char *doctest_file;        /* in doctest's report, the case's source; else NULL */
} JunitCase;

void junit_case_expect_failure(JunitCase *test);

/* An empty list of JunitCases. */
GPtrArray *junit_cases_new(void);
/* Adds the report's cases to the list, with the secrets masked. Messages call the report `name`. */
gboolean junit_parse(const char *name, const char *text, gsize length, GStrv secrets, GPtrArray *cases,
                     GError **error);
