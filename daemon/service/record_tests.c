#include "daemon/service/record_tests.h"

#include "daemon/store/test_history.h"
#include "daemon/store/tests.h"
#include "matrix/model/each.h"
#include "runners/job/packed_tests.h"

/* Runs are collected before they are saved, since a report may name the tests of a block far apart. */
#define MAX_COLLECTED_BYTES (8L * 1024 * 1024)

/* What the history says of one test of the cell. */
typedef struct {
    guint8 flaky : 1, failed : 1, was_flaky : 1, failed_with_same_inputs : 1;
} Finding;

typedef struct {
    gint64 test;
    guint index; /* in the cell's list */
    gboolean on_card;
    NewTestRun run;
} CollectedRun;

typedef struct {
    Store *store;
    gint64 project;
    TestRunKey keys[2];          /* by `on_card` */
    gboolean gpu_test_is_reused; /* its tests did not run in this cell */
    GArray *runs;                /* CollectedRun */
    GHashTable *tries;           /* a set of the runs' texts */
    gsize tries_bytes;
    GArray *findings; /* a Finding for each test so far */
} Recording;

static void recording_clear(Recording *recording)
{
    g_array_unref(recording->runs);
    g_hash_table_unref(recording->tries);
    g_array_unref(recording->findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* The runs are of one block, and have one key. */
static void save_block(const Recording *recording, Transaction *transaction, const CollectedRun *runs,
                       guint count)
{
    const TestRunKey *key = &recording->keys[runs->on_card];
    TestSet all = {recording->project, test_block(runs->test), 0}, in_state[] = {all, all, all};
    for (guint i = 0; i < count; i++) {
        all.tests |= test_bit(runs[i].test);
        in_state[runs[i].run.state].tests |= test_bit(runs[i].test);
    }
    guint64 contradicted[TEST_SKIPPED + 1] = {0};
    for (TestState state = 0; state <= TEST_SKIPPED; state++) {
        TestRunMatch match;
        if (in_state[state].tests && flakiness_contradicting_runs(state, &match))
            contradicted[state] = test_runs_mark_flaky(transaction, key, &in_state[state], &match);
    }
    EarlierRuns earlier[TESTS_PER_BLOCK] = {0};
    test_history_find_earlier(transaction, key, &in_state[TEST_FAILED], earlier);

    NewTestRun saved[TESTS_PER_BLOCK] = {0};
    for (guint i = 0; i < count; i++) {
        int position = test_position(runs[i].test);
        NewTestRun *run = &saved[position];
        *run = runs[i].run;
        run->flaky |= (contradicted[run->state] & test_bit(position)) != 0;
        g_array_index(recording->findings, Finding, runs[i].index) =
            (Finding){run->flaky, run->state == TEST_FAILED, earlier[position].was_flaky,
                      earlier[position].failed_with_same_inputs};
    }
    test_runs_save(transaction, key, &all, saved);
}

static int compare_blocks(gconstpointer a, gconstpointer b)
{
    const CollectedRun *first = a, *second = b;
    gint64 difference = test_block(first->test) - test_block(second->test);
    return difference ? (difference > 0) - (difference < 0) : first->on_card - second->on_card;
}

static gboolean save_collected(Recording *recording, GError **error)
{
    g_array_sort(recording->runs, compare_blocks);
    const CollectedRun *runs = (const CollectedRun *)recording->runs->data;
    for (guint next = 0; next < recording->runs->len;) {
        g_autoptr(Transaction) transaction = transaction_write_progress(recording->store);
        do {
            guint first = next++;
            while (next < recording->runs->len && compare_blocks(&runs[first], &runs[next]) == 0)
                next++;
            save_block(recording, transaction, &runs[first], next - first);
        } while (next < recording->runs->len && transaction_has_time_left(transaction));
        if (!transaction_finish(transaction, error))
            return FALSE;
    }
    g_array_set_size(recording->runs, 0);
    g_hash_table_remove_all(recording->tries);
    recording->tries_bytes = 0;
    return TRUE;
}

static const char *keep_tries(Recording *recording, const TestResult *test)
{
    g_autofree char *text = test_runs_encode_tries(test);
    const char *kept = text ? g_hash_table_lookup(recording->tries, text) : NULL;
    if (kept || !text)
        return kept;
    recording->tries_bytes += strlen(text);
    g_hash_table_add(recording->tries, text);
    return g_steal_pointer(&text);
}

static gboolean collect(Recording *recording, const GPtrArray *tests, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(recording->store);
    EACH (const TestResult, test, tests) {
        guint index = recording->findings->len;
        gboolean on_card = g_str_equal(test->step, STEP_GPU_TEST);
        g_array_set_size(recording->findings, index + 1);
        if (on_card && recording->gpu_test_is_reused)
            continue;
        const TestTry *last = test_result_last_try(test);
        CollectedRun run = {tests_find_or_insert(transaction, recording->project, test->step, test->name),
                            index,
                            on_card,
                            {keep_tries(recording, test), last->duration_ms, last->state, test->flaky}};
        g_array_append_val(recording->runs, run);
    }
    return transaction_finish(transaction, error) &&
           (recording->tries_bytes < MAX_COLLECTED_BYTES || save_collected(recording, error));
}

/* The packed parts come first, and the outcome's own list is the last part. */
static GPtrArray *read_part(const JobResult *result, size_t part, GError **error)
{
    return part < json_array_size(result->packed_tests)
               ? packed_tests_unpack(json_array_get(result->packed_tests, part), error)
               : g_ptr_array_ref(result->outcome.tests);
}

/* Sets `ends` to the number of tests up to the end of each part. */
static gboolean save_runs(Recording *recording, const JobResult *result, guint *ends, GError **error)
{
    if (!store_delete_test_runs(recording->store, recording->keys[0].cell, FALSE, error))
        return FALSE;
    for (size_t part = 0; part <= json_array_size(result->packed_tests); part++) {
        g_autoptr(GPtrArray) tests = read_part(result, part, error);
        if (!tests || !collect(recording, tests, error))
            return FALSE;
        ends[part] = recording->findings->len;
    }
    return save_collected(recording, error);
}

static gboolean has_notable(const Finding *findings, guint count)
{
    for (guint i = 0; i < count; i++)
        if (findings[i].flaky || findings[i].failed)
            return TRUE;
    return FALSE;
}

static void apply_findings(GPtrArray *tests, const Finding *findings)
{
    EACH (TestResult, test, tests) {
        Finding found = *findings++;
        test->flaky = found.flaky;
        test->unconfirmed =
            found.failed &&
            flakiness_needs_confirmation(test, (EarlierRuns){found.was_flaky, found.failed_with_same_inputs});
    }
}

/* `findings` is NULL if the tests were not saved. */
static gboolean choose_listed(JobResult *result, const Finding *findings, const guint *ends, GError **error)
{
    g_autoptr(GPtrArray) listed = g_ptr_array_new_with_free_func((GDestroyNotify)test_result_free);
    for (size_t part = 0; part <= json_array_size(result->packed_tests); part++) {
        guint first = part ? ends[part - 1] : 0;
        if (findings && first > TESTS_LISTED && !has_notable(findings + first, ends[part] - first))
            continue;
        g_autoptr(GPtrArray) tests = read_part(result, part, error);
        if (!tests)
            return FALSE;
        if (findings)
            apply_findings(tests, findings + first);
        g_ptr_array_extend_and_steal(listed, g_steal_pointer(&tests));
        flakiness_keep_notable_tests(listed, TESTS_LISTED);
    }
    g_ptr_array_unref(result->outcome.tests);
    result->outcome.tests = g_steal_pointer(&listed);
    g_clear_pointer(&result->packed_tests, json_decref);
    return TRUE;
}

gboolean record_tests(Store *store, gint64 project, gint64 cell, JobResult *result, GError **error)
{
    const Outcome *outcome = &result->outcome;
    g_autofree guint *ends = g_new0(guint, json_array_size(result->packed_tests) + 1);
    gboolean has_verdict = outcome->state == CELL_PASSED || outcome->state == CELL_FAILED;
    gboolean ran_here = !outcome->reused_from.build;
    if (!has_verdict || !ran_here || !result->manifest || (outcome->tests->len == 0 && !result->packed_tests))
        return choose_listed(result, NULL, ends, error);

    g_autofree char *off_card = flakiness_hash_inputs(&result->manifest->inputs, NULL);
    g_autofree char *on_card = flakiness_hash_inputs(&result->manifest->inputs, outcome->cards);
    const Step *gpu_test = outcome_find_step(outcome, STEP_GPU_TEST);
    g_auto(Recording) recording = {
        .store = store,
        .project = project,
        .keys = {{cell, off_card}, {cell, on_card}},
        .gpu_test_is_reused = gpu_test && gpu_test->reused_from.build,
        .runs = g_array_new(FALSE, FALSE, sizeof(CollectedRun)),
        .tries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .findings = g_array_new(FALSE, TRUE, sizeof(Finding)),
    };
    return save_runs(&recording, result, ends, error) &&
           choose_listed(result, (const Finding *)recording.findings->data, ends, error);
}
