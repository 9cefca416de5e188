#include "matrix/triage/test_tracker.h"

#include "matrix/model/each.h"

#include <string.h>

/* The most tests that are tracked, counting failed and running tests. The output of further tests is
 * treated like the rest of the log. */
#define MAX_TESTS (2 * TRIAGE_MAX_FAILURES)

struct TestTracker {
    GPtrArray *tests;
    TrackedTest *program;   /* the program whose output is being read, or NULL */
    TrackedTest *lone_case; /* the case that is running outside any program, or NULL */
};

static void test_free(TrackedTest *test)
{
    g_free(test->name);
    g_free(test->source);
    g_clear_pointer(&test->best, finding_unref);
    g_free(test);
}

TestTracker *test_tracker_new(void)
{
    TestTracker *tracker = g_new0(TestTracker, 1);
    tracker->tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
    return tracker;
}

void test_tracker_free(TestTracker *tracker)
{
    g_ptr_array_unref(tracker->tests);
    g_free(tracker);
}

static TrackedTest **running_case(TestTracker *tracker)
{
    return tracker->program ? &tracker->program->running_case : &tracker->lone_case;
}

static TrackedTest *find(const TestTracker *tracker, const char *name, gboolean is_program)
{
    EACH (TrackedTest, test, tracker->tests)
        if (test->is_program == is_program && g_str_equal(test->name, name) &&
            (is_program || test->program == tracker->program))
            return test;
    return NULL;
}

/* Removes the test and, if it is a program, its cases. */
static void forget(TestTracker *tracker, TrackedTest *test)
{
    for (guint i = tracker->tests->len; test->is_program && i-- > 0;)
        if (((TrackedTest *)tracker->tests->pdata[i])->program == test)
            g_ptr_array_remove_index(tracker->tests, i);
    if (test->program && test->program->running_case == test)
        test->program->running_case = NULL;
    if (tracker->program == test)
        tracker->program = NULL;
    if (tracker->lone_case == test)
        tracker->lone_case = NULL;
    g_ptr_array_remove(tracker->tests, test);
}

void test_tracker_end(TestTracker *tracker, gboolean is_program)
{
    if (is_program) {
        tracker->program = tracker->lone_case = NULL;
        return;
    }
    TrackedTest *ended = g_steal_pointer(running_case(tracker));
    if (ended && !ended->failed && (!ended->best || ended->best->rank == RANK_CLUE))
        forget(tracker, ended);
}

/* NULL if there is no room. */
static TrackedTest *add(TestTracker *tracker, const char *name, gboolean is_program)
{
    if (tracker->tests->len == MAX_TESTS)
        return NULL;
    TrackedTest *test = g_new(TrackedTest, 1);
    *test = (TrackedTest){
        .name = g_strdup(name), .is_program = is_program, .tag = -1, .program = tracker->program};
    g_ptr_array_add(tracker->tests, test);
    return test;
}

static TrackedTest *enter(TestTracker *tracker, const char *name, gboolean is_program)
{
    TrackedTest *current = is_program ? tracker->program : *running_case(tracker);
    if (current && g_str_equal(current->name, name))
        return current;
    test_tracker_end(tracker, is_program);
    TrackedTest *test = find(tracker, name, is_program);
    if (!test)
        test = add(tracker, name, is_program);
    *(is_program ? &tracker->program : running_case(tracker)) = test;
    return test;
}

static gboolean is_case_named(const TestTracker *tracker, const TrackedTest *test, const char *name)
{
    return !test->is_program && test->program == tracker->program && g_str_equal(test->name, name);
}

static TrackedTest *find_by_source(const TestTracker *tracker, const char *name, const char *source)
{
    TrackedTest *known = NULL, *without_source = NULL;
    EACH (TrackedTest, test, tracker->tests) {
        if (!is_case_named(tracker, test, name))
            continue;
        if (!g_strcmp0(test->source, source))
            known = test;
        else if (!without_source && (!test->source || test->source_is_guessed))
            without_source = test;
    }
    return known ? known : without_source;
}

void test_tracker_enter_by_source(TestTracker *tracker, const char *name, const char *source)
{
    test_tracker_end(tracker, FALSE);
    TrackedTest *test = find_by_source(tracker, name, source);
    *running_case(tracker) = test = test ? test : add(tracker, name, FALSE);
    if (!test)
        return;
    g_free(test->source);
    test->source = g_strdup(source);
    test->source_is_guessed = FALSE;
}

void test_tracker_enter_section(TestTracker *tracker, const char *name)
{
    test_tracker_end(tracker, FALSE);
    TrackedTest *owner = NULL;
    EACH (TrackedTest, test, tracker->tests)
        if (!owner && !test->has_section && is_case_named(tracker, test, name))
            owner = test;
    *running_case(tracker) = owner = owner ? owner : add(tracker, name, FALSE);
    if (owner)
        owner->has_section = TRUE;
}

void test_tracker_guess_source(TestTracker *tracker, const char *source)
{
    TrackedTest *test = *running_case(tracker);
    if (!test || test->source || g_str_has_suffix(test->name, ".py"))
        return;
    test->source = g_strdup(source);
    test->source_is_guessed = TRUE;
}

char *tracked_test_full_name(const TrackedTest *test)
{
    if (!test->source)
        return g_strdup(test->name);
    g_autofree char *path = g_strndup(test->source, strlen(test->source) - strlen(".py"));
    g_strdelimit(path, "\\", '/');
    /* The folders of an absolute path change with the checkout. */
    char *module = *path == '/' ? strrchr(path, '/') : path;
    module += strspn(module, "./");
    return g_strconcat(g_strdelimit(module, "/", '.'), ".", test->name, NULL);
}

void test_tracker_start(TestTracker *tracker, const char *name, gboolean is_program, gint64 tag)
{
    TrackedTest *test = enter(tracker, name, is_program);
    if (test)
        test->tag = tag;
}

void test_tracker_pass(TestTracker *tracker, const char *name, gboolean is_program)
{
    TrackedTest *test = name ? find(tracker, name, is_program) : *running_case(tracker);
    /* A program that passes after a failure was retried, so its failure is dropped. A case that passes
     * under the name of a failed case belongs to another run, so that failure stays. */
    if (test && (is_program || !test->failed))
        forget(tracker, test);
    test_tracker_end(tracker, is_program);
}

void test_tracker_fail(TestTracker *tracker, const char *name, gboolean is_program)
{
    TrackedTest *test = name ? enter(tracker, name, is_program) : *running_case(tracker);
    if (test)
        test->failed = TRUE;
}

void test_tracker_follow_tag(TestTracker *tracker, gint64 tag)
{
    if (tracker->program && tracker->program->tag == tag)
        return;
    EACH (TrackedTest, test, tracker->tests)
        if (test->tag == tag && !test->failed)
            tracker->program = test;
}

gboolean test_tracker_drop_unfailed(TestTracker *tracker)
{
    /* Inside a failed case, such a line is only the case's own output. */
    TrackedTest *running = *running_case(tracker);
    if (running && running->failed)
        return FALSE;
    for (guint i = tracker->tests->len; i-- > 0;) {
        TrackedTest *test = tracker->tests->pdata[i];
        if (!test->is_program && !test->failed && test->program == tracker->program)
            forget(tracker, test);
    }
    return !tracker->program;
}

void test_tracker_drop_since(TestTracker *tracker, gint64 line)
{
    /* A program comes before its cases in the list, so removing it does not move the tests that the loop
     * has yet to visit. */
    for (guint i = tracker->tests->len; i-- > 0;) {
        TrackedTest *test = tracker->tests->pdata[i];
        if (!test->best || test->best->line >= line)
            forget(tracker, test);
    }
}

/* The best finding is the first of the highest rank. But a vague finding gives way to a later specific
 * finding, and a vague clue to any later clue. */
static gboolean is_better(const Finding *finding, const Finding *best)
{
    if (!best || finding->rank != best->rank)
        return !best || finding->rank > best->rank;
    if (best->rule->vague)
        return !finding->rule->vague || finding->rank == RANK_CLUE;
    return FALSE;
}

gboolean test_tracker_add(TestTracker *tracker, Finding *finding)
{
    TrackedTest *test = *running_case(tracker) ? *running_case(tracker) : tracker->program;
    if (!test)
        return FALSE;
    test->failed |= finding->rule->certain && !test->is_program;
    if (is_better(finding, test->best)) {
        g_clear_pointer(&test->best, finding_unref);
        test->best = finding_ref(finding);
    }
    return TRUE;
}

/* A case with no result line was cut short, by a crash or by the end of the log. */
static gboolean has_failed(const TrackedTest *test, gboolean log_failed)
{
    if (test->failed)
        return TRUE;
    if (test->program && test->program->failed && test->program->running_case == test)
        return TRUE;
    return test->best && (log_failed || test->best->rank != RANK_CLUE);
}

GPtrArray *test_tracker_finish(TestTracker *tracker, gboolean log_failed)
{
    GPtrArray *failed = g_ptr_array_new();
    EACH (TrackedTest, test, tracker->tests) {
        if (test->is_program || !has_failed(test, log_failed))
            continue;
        TrackedTest *program = test->program;
        /* The case that was running takes the blame for the program's crash or timeout. */
        if (program && program->best && !test->failed && is_better(program->best, test->best)) {
            g_clear_pointer(&test->best, finding_unref);
            test->best = g_steal_pointer(&program->best);
        }
        if (test->best)
            g_ptr_array_add(failed, test);
        if (test->best && program)
            program->has_failed_case = TRUE;
    }
    EACH (TrackedTest, test, tracker->tests)
        if (test->is_program && test->best && has_failed(test, log_failed) &&
            (!test->has_failed_case || test->best->rank >= RANK_CAUSE))
            g_ptr_array_add(failed, test);
    return failed;
}
