#include "daemon/http/test_json.h"

json_t *test_statistics_to_json(const TestStatistics *test)
{
    const TestTotals *totals = &test->totals;
    const LatestResult *latest = &totals->latest;
    return json_pack(
        "{sI so so ss? so si si sI sI sI sf sI}", "id", (json_int_t)test->id, "step", encode_text(test->step),
        "name", encode_text(test->name), "state", latest->build ? TEST_STATE_NAMES[latest->state] : NULL,
        "build", encode_id(latest->build), "cells", latest->cells, "cells_failing", latest->failing, "runs",
        (json_int_t)totals->runs, "failed", (json_int_t)totals->failed, "flaky", (json_int_t)totals->flaky,
        "flaky_rate", totals->runs ? (double)totals->flaky / (double)totals->runs : 0.0, "duration_ms",
        (json_int_t)(totals->runs ? totals->total_ms / totals->runs : 0));
}

json_t *test_run_to_json(const TestRun *run)
{
    return json_pack("{sI sI sI so so so ss sb sI so}", "id", (json_int_t)run->id, "build",
                     (json_int_t)run->build, "cell", (json_int_t)run->cell, "commit",
                     encode_text(run->commit), "axes", axes_to_json(run->axes), "finished_at",
                     encode_time(run->finished_at), "state", TEST_STATE_NAMES[run->state], "flaky",
                     run->flaky, "duration_ms", (json_int_t)run->duration_ms, "tries",
                     encode_list(run->tries, (Encoder)test_try_to_json));
}
