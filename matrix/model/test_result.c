#include "matrix/model/test_result.h"

#include "matrix/model/each.h"

const char *const TEST_STATE_NAMES[] = {"passed", "failed", "skipped", NULL};

void case_counts_add(CaseCounts *sum, const CaseCounts *more)
{
    sum->passed += more->passed;
    sum->failed += more->failed;
    sum->skipped += more->skipped;
}

json_t *case_counts_to_json(const CaseCounts *counts)
{
    if (!counts->passed && !counts->failed && !counts->skipped)
        return NULL;
    return json_pack("{sI sI sI}", "passed", (json_int_t)counts->passed, "failed", (json_int_t)counts->failed,
                     "skipped", (json_int_t)counts->skipped);
}

CaseCounts case_counts_from_json(const json_t *json)
{
    return (CaseCounts){decode_integer(json, "passed"), decode_integer(json, "failed"),
                        decode_integer(json, "skipped")};
}

void test_try_free(TestTry *try)
{
    g_free(try->card);
    g_free(try->message);
    g_free(try);
}

TestResult *test_result_new(const char *step, const char *name)
{
    TestResult *test = g_new(TestResult, 1);
    *test = (TestResult){.step = g_strdup(step),
                         .name = g_strdup(name),
                         .tries = g_ptr_array_new_with_free_func((GDestroyNotify)test_try_free)};
    return test;
}

void test_result_free(TestResult *test)
{
    g_free(test->step);
    g_free(test->name);
    g_ptr_array_unref(test->tries);
    g_free(test->signature);
    g_free(test);
}

static TestTry *append_try(TestResult *test, TestTry *try)
{
    EACH (const TestTry, earlier, test->tries)
        test->flaky |=
            earlier->state != try->state && earlier->state != TEST_SKIPPED && try->state != TEST_SKIPPED;
    g_ptr_array_add(test->tries, try);
    return try;
}

TestTry *test_result_add_try(TestResult *test, TestState state, gint64 duration_ms)
{
    TestTry *try = g_new(TestTry, 1);
    *try = (TestTry){.state = state, .duration_ms = duration_ms};
    return append_try(test, try);
}

TestTry *test_result_last_try(const TestResult *test)
{
    return test->tries->pdata[test->tries->len - 1];
}

json_t *test_try_to_json(const TestTry *try)
{
    return json_pack("{ss sI so so so? so?}", "state", TEST_STATE_NAMES[try->state], "duration_ms",
                     (json_int_t)try->duration_ms, "card", encode_text(try->card), "message",
                     encode_text(try->message), "observed",
                     try->has_tolerance ? json_real(try->observed) : NULL, "limit",
                     try->has_tolerance ? json_real(try->limit) : NULL);
}

json_t *test_result_to_json(const TestResult *test)
{
    const TestTry *last = test_result_last_try(test);
    return json_pack("{so so ss sb so* sI so so}", "step", encode_text(test->step), "name",
                     encode_text(test->name), "state", TEST_STATE_NAMES[last->state], "flaky", test->flaky,
                     "unconfirmed", test->unconfirmed ? json_true() : NULL, "duration_ms",
                     (json_int_t)last->duration_ms, "signature", encode_text(test->signature), "tries",
                     encode_list(test->tries, (Encoder)test_try_to_json));
}

TestTry *test_try_from_json(const json_t *json)
{
    TestTry *try = g_new(TestTry, 1);
    *try = (TestTry){
        .state = decode_name(TEST_STATE_NAMES, peek_text(json, "state"), TEST_FAILED),
        .duration_ms = decode_integer(json, "duration_ms"),
        .card = decode_text(json, "card"),
        .message = decode_text(json, "message"),
        .has_tolerance = json_is_number(json_object_get(json, "observed")),
        .observed = json_number_value(json_object_get(json, "observed")),
        .limit = json_number_value(json_object_get(json, "limit")),
    };
    return try;
}

TestResult *test_result_from_json(const json_t *json)
{
    TestResult *test = test_result_new(peek_text(json, "step"), peek_text(json, "name"));
    test->flaky = decode_boolean(json, "flaky");
    test->unconfirmed = decode_boolean(json, "unconfirmed");
    test->signature = decode_text(json, "signature");
    size_t i;
    const json_t *try;
    json_array_foreach (json_object_get(json, "tries"), i, try)
        append_try(test, test_try_from_json(try));
    if (test->tries->len == 0)
        append_try(test, test_try_from_json(json));
    return test;
}
