#include "matrix/history/flakiness.h"

#define INPUTS_HASH_LENGTH 24

char *flakiness_hash_inputs(const json_t *manifest, const GPtrArray *cards)
{
    static const char *const INPUTS[] = {"axes", "recipe", "lock", "host_tools"};
    const json_t *source = json_object_get(manifest, "source");
    g_autoptr(json_t) inputs = json_pack("[s? s?]", peek_text(source, "commit"), peek_text(source, "edits"));
    for (gsize i = 0; i < G_N_ELEMENTS(INPUTS); i++)
        json_array_append(inputs, json_object_get(manifest, INPUTS[i]));
    for (guint i = 0; cards && i < cards->len; i++) {
        const UsedCard *card = cards->pdata[i];
        json_array_append_new(inputs, json_pack("[s? s?]", card->model, card->driver));
    }
    g_autofree char *text = json_dumps(inputs, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(hash, INPUTS_HASH_LENGTH);
}

gboolean flakiness_contradicting_runs(TestState state, TestRunMatch *match)
{
    /* A flaky run that ended in a failure has also passed, in another try or another build. */
    *match = state == TEST_FAILED ? (TestRunMatch){TEST_PASSED, TRUE} : (TestRunMatch){TEST_FAILED, FALSE};
    return state != TEST_SKIPPED;
}

static gboolean is_notable(const TestResult *test)
{
    return test->flaky || test_result_last_try(test)->state == TEST_FAILED;
}

static int compare_notable_first(gconstpointer first, gconstpointer second)
{
    return is_notable(*(TestResult *const *)second) - is_notable(*(TestResult *const *)first);
}

void flakiness_keep_notable_tests(GPtrArray *tests, guint limit)
{
    if (tests->len <= limit)
        return;
    g_ptr_array_sort(tests, compare_notable_first);
    g_ptr_array_set_size(tests, (int)limit);
}
