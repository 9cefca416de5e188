/* Any log gives failures that point into it, and the same ones however it is cut into pieces. */
#include "tests/fuzz/fuzz.h"

#include "matrix/model/each.h"
#include "matrix/triage/test_output_scan.h"
#include "matrix/triage/triage.h"

static json_t *triage_in_pieces(const char *log, gsize size, gsize piece)
{
    g_autoptr(Triage) triage = triage_new_for_pasted_text(NULL);
    for (gsize at = 0; at < size; at += piece)
        triage_feed(triage, log + at, MIN(piece, size - at));
    g_autoptr(GPtrArray) failures = triage_finish(triage, TRUE);

    gint64 lines = 1;
    for (gsize at = 0; at < size; at++)
        lines += log[at] == '\n';
    g_assert(failures->len > 0 && failures->len <= TRIAGE_MAX_FAILURES);
    EACH (const Failure, failure, failures) {
        g_assert(failure->line >= 1 && failure->line <= lines);
        g_assert(*failure->signature && !strchr(failure->text, '\n'));
    }
    json_t *json = encode_list(failures, (Encoder)failure_to_json);
    g_assert(json_array_size(json) == failures->len);
    return json;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *log = (const char *)data;
    g_autoptr(json_t) whole = triage_in_pieces(log, size, size);
    g_autoptr(json_t) cut = triage_in_pieces(log, size, 1 + size % 61);
    g_assert(json_equal(whole, cut));

    g_autoptr(TestOutputScan) scan = test_output_scan_new("PASSED$", "^FAILED", NULL, 1);
    test_output_scan_feed(scan, log, size);
    test_output_scan_finish(scan);
    g_ptr_array_unref(test_output_scan_take_sanitizer_failures(scan));
    return 0;
}
