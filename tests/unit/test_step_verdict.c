#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "matrix/verdict/reclassify_cell.h"
#include "matrix/verdict/step_verdict.h"

#define NO_HEADER "a.cu:1:10: fatal error: cusparse.h: No such file or directory\n"
#define UNDEFINED "c.cu(3): error: identifier \"width\" is undefined\n"
#define NO_NETWORK "curl: (6) Could not resolve host: example.invalid\n"
#define NO_CARD "CUDA error: no CUDA-capable device is detected\n"
#define DISK_FULL "cp: error writing 'a': No space left on device\n"
#define CTEST_FAILED "1/1 Test #1: scan ...***Failed    0.01 sec\n"
#define BAD_WRITE                                          \
    "========= Invalid __global__ write of size 4 bytes\n" \
    "=========     at fill(int *)+0x70 in /src/k.cu:7\n"

/* One run of a step, and its verdict. */
typedef struct {
    const char *name;
    const char *output;
    StepObservations observed;
    FailedCase failed_case; /* if it has a name */
    const char *recipe;     /* or NULL for one without patterns */

    CellState cell_state;
    const char *failures; /* "CATEGORY from ORIGIN" for each, joined by "; " */
    const char *reason;   /* a part of it */
} Case;

#define EXITS(name, code) .step = (name), .status = (code)
#define HITS(name, why, ...) .step = (name), .exit_reason = (why), .limit = {__VA_ARGS__}

/* clang-format off */
static const Case CASES[] = {
    {"a build that exits with 0 passes, whatever it printed", NO_HEADER, {EXITS("build", 0)},
     .cell_state = CELL_RUNNING, ""},
    {"a compile error fails the cell", NO_HEADER, {EXITS("build", 2)},
     .cell_state = CELL_FAILED, "missing-header from output", "exited with status 2"},
    {"a silent step has only its status to show", "", {EXITS("build", 1)},
     .cell_state = CELL_FAILED, "unknown from runner", "exited with status 1"},
    {"a network error that the build got past is not the cause", NO_NETWORK NO_HEADER, {EXITS("build", 1)},
     .cell_state = CELL_FAILED, "missing-header from output; infrastructure from output"},
    {"a build that needs the network is broken", NO_NETWORK, {EXITS("build", 1)},
     .cell_state = CELL_FAILED, "infrastructure from output"},
    {"a fetch that cannot reach the network is an error", NO_NETWORK, {EXITS("fetch", 1)},
     .cell_state = CELL_ERROR, "infrastructure from output", "let down by the machine"},
    {"a full disk is an error, even under a CUDA folder", "cp: /cuda/a: No space left on device\n",
     {EXITS("build", 1)}, .cell_state = CELL_ERROR, "infrastructure from output"},
    {"a cross build needs the emulator", "sh: ./gen: Exec format error\n", {EXITS("build", 126), .cross = TRUE},
     .cell_state = CELL_ERROR, "toolchain-mismatch from output", "$HEDDLE_EMULATOR"},
    {"a native build with a foreign program is broken", "sh: ./gen: Exec format error\n", {EXITS("build", 126)},
     .cell_state = CELL_FAILED, "toolchain-mismatch from output"},
    {"output that looks like a note is still output", "heddle: " NO_HEADER, {EXITS("build", 1)},
     .cell_state = CELL_FAILED, "missing-header from output"},
    {"Markdown in a build log is not a bug report", UNDEFINED "```\nhelp\n```\nnvcc fatal : Unknown option '-x'\n",
     {EXITS("build", 1)}, .cell_state = CELL_FAILED,
     "compile-error from output; unsupported-compiler-flag from output"},
    {"a source that never compiled fails with its own error", UNDEFINED, {EXITS("build", 0), .unbuilt_source = "c.cu"},
     .cell_state = CELL_FAILED, "compile-error from output", "status 0, but c.cu never compiled"},
    {"even if its compiler printed nothing", "", {EXITS("build", 0), .unbuilt_source = "c.cu"},
     .cell_state = CELL_FAILED, "unknown from runner", "c.cu never compiled"},
    {"an error for another sm is not the cell's", UNDEFINED,
     {EXITS("build", 1), .check = {CATEGORY_WRONG_TARGET, "architecture", "failed for sm_52", "Pass it on"}},
     .cell_state = CELL_FAILED, "wrong-target from runner", "failed for sm_52"},
    {"unless it is the same for every sm", NO_HEADER,
     {EXITS("build", 1), .check = {CATEGORY_WRONG_TARGET, "architecture", "failed for sm_52", "Pass it on"}},
     .cell_state = CELL_FAILED, "missing-header from output"},
    {"nor is the refusal of a compiler that the cell does not name",
     "host_config.h:151:2: error: -- unsupported clang version! clang version must be less than 18\n",
     {EXITS("build", 1), .check = {CATEGORY_WRONG_TARGET, "device compiler", "compiled with nvcc", "Call clang"}},
     .cell_state = CELL_FAILED, "wrong-target from runner", "compiled with nvcc"},
    {"a failed check is the only failure", "",
     {EXITS("build", 0), .check = {CATEGORY_WRONG_TARGET, "architecture", "no sm_80", "Pass it on"}},
     .cell_state = CELL_FAILED, "wrong-target from runner", "no sm_80"},

    {"a timeout comes before what the output shows", UNDEFINED, {HITS("build", EXIT_REASON_OUT_OF_TIME, 60)},
     .cell_state = CELL_FAILED, "timeout from runner; compile-error from output", "time limit of 60 s"},
    {"the operator's low limit is not the project's fault", "", {HITS("build", EXIT_REASON_OUT_OF_TIME, 60, TRUE)},
     .cell_state = CELL_ERROR, "timeout from runner", "raise limits.time"},
    {"a kill is listed once", "cc1plus: out of memory allocating 65536 bytes\n",
     {HITS("build", EXIT_REASON_OUT_OF_MEMORY, 1 << 30, .process = "cicc", .source = "k.cu")},
     .cell_state = CELL_FAILED, "out-of-memory from runner", "while compiling k.cu"},
    {"a kill below the limit is the machine's fault", "",
     {HITS("build", EXIT_REASON_OUT_OF_MEMORY, 1 << 30, .not_reached = TRUE)},
     .cell_state = CELL_ERROR, "out-of-memory from runner", "use fewer slots"},
    {"the process limit is an error", UNDEFINED, {HITS("build", EXIT_REASON_OUT_OF_PROCESSES, 64)},
     .cell_state = CELL_ERROR, "", "64 processes"},
    {"a cancelled step has no failures", UNDEFINED, {HITS("test", EXIT_REASON_CANCELLED, 0)},
     .cell_state = CELL_CANCELLED, ""},

    {"a fail pattern fails a step that exits with 0", "it is bad\ndone\n", {EXITS("test", 0)},
     .recipe = "test: {run: t, fail: is bad}", CELL_FAILED, "test-failure from fail-pattern"},
    {"so does a pass pattern that no line matches", "done\n", {EXITS("test", 0)},
     .recipe = "test: {run: t, pass: good}", CELL_FAILED, "test-failure from runner"},
    {"so does a runner's summary", "test cases: 2 | 1 passed | 1 failed\n", {EXITS("gpu_test", 0)},
     .cell_state = CELL_FAILED, "test-failure from output", "Catch2 says that a test failed"},
    {"and a runner that stops in a test", "[==========] Running 2 tests from 1 test suite.\n[ RUN      ] A.b\n",
     {EXITS("test", 0)}, .cell_state = CELL_FAILED, "test-failure from output", "in the middle of a test"},
    {"a test that needs the network is broken", NO_NETWORK, {EXITS("test", 6)},
     .cell_state = CELL_FAILED, "infrastructure from output", "download in `fetch`"},
    {"on a card too", "fatal: early EOF\n", {EXITS("gpu_test", 6), .on_card = TRUE},
     .cell_state = CELL_FAILED, "infrastructure from output", "download in `fetch`"},
    {"a test that needs a card is in the wrong step", NO_CARD, {EXITS("test", 1)},
     .cell_state = CELL_FAILED, "infrastructure from output", "run this in `gpu_test`"},
    {"a card that is lost in the right step is the machine's fault", NO_CARD, {EXITS("gpu_test", 1), .on_card = TRUE},
     .cell_state = CELL_ERROR, "infrastructure from output"},
    {"no test is no pass", "No tests were found!!!\n", {EXITS("test", 0)},
     .cell_state = CELL_ERROR, "", "no test ran"},
    {"nor are skipped tests", "", {EXITS("test", 0), .reports = {TRUE, .skipped = 3}},
     .cell_state = CELL_ERROR, "", "only skipped ones (3)"},
    {"a report fails a step that exits with 0", "", {EXITS("test", 0)}, {"scan", .message = "1 != 2"},
     .cell_state = CELL_FAILED, "test-failure from report", "its report lists failed tests"},
    {"a report takes the place of an unknown failure", "oops\n", {EXITS("test", 1)}, {"scan", .message = "1 != 2"},
     .cell_state = CELL_FAILED, "test-failure from report"},
    {"a report explains CTest's bare result", CTEST_FAILED, {EXITS("test", 8)}, {"scan", TRUE, .detail = BAD_WRITE},
     .cell_state = CELL_FAILED, "gpu-memory-error from report"},
    {"a report may show that the machine is at fault", CTEST_FAILED, {EXITS("test", 8)},
     {"scan", TRUE, .detail = DISK_FULL}, .cell_state = CELL_ERROR, "infrastructure from report"},
    {"a sanitizer's error counts although the test passed",
     "[ RUN      ] A.b\n" BAD_WRITE "[       OK ] A.b (1 ms)\n[  PASSED  ] 1 test.\n",
     {EXITS("gpu_test", 1), .on_card = TRUE}, .cell_state = CELL_FAILED, "gpu-memory-error from output"},
    {"an old driver is the machine's fault", "CUDA driver version is insufficient\n",
     {EXITS("gpu_test", 1), .on_card = TRUE}, .cell_state = CELL_ERROR, "driver-mismatch from output"},
    {"the stub driver is the project's fault", "CUDA driver is a stub library\n",
     {EXITS("gpu_test", 1), .on_card = TRUE}, .cell_state = CELL_FAILED, "driver-mismatch from output"},
};
/* clang-format on */

static Recipe *parse_recipe(const char *more)
{
    g_autofree char *text = g_strconcat("build: make\n", more, NULL);
    Recipe *recipe = recipe_parse(RECIPE_FILE, text, strlen(text), NULL);
    assert_non_null(recipe);
    return recipe;
}

/* A cell as a job would store it, with its log. */
typedef struct {
    Cell *cell;
    GString *log;
} StoredCell;

static void stored_cell_clear(StoredCell *stored)
{
    cell_free(stored->cell);
    g_string_free(stored->log, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredCell, stored_cell_clear)

static StepObservations *observe(const Case *run)
{
    StepObservations borrowed = run->observed;
    g_autoptr(GPtrArray) none = borrowed.reports.failed_cases = g_ptr_array_new();
    g_autoptr(json_t) json = step_observations_to_json(&borrowed);
    StepObservations *observed = step_observations_from_json(json);
    observed->output = (OutputRange){2, 2, .is_empty = !*run->output};
    for (const char *at = run->output; *at; at++)
        observed->output.end_line += *at == '\n';
    if (run->failed_case.name) {
        observed->reports.expected = TRUE;
        observed->reports.failed = 1;
        step_observations_add_failed_case(observed, &run->failed_case);
    }
    return observed;
}

static StoredCell run_step(const Case *run)
{
    g_autoptr(Recipe) recipe = parse_recipe(run->recipe);
    StepObservations *observed = observe(run);
    g_autoptr(OutputReader) reader = output_reader_new(recipe, NULL, observed->step, 2);
    output_reader_feed(reader, run->output, strlen(run->output));
    g_autoptr(StepFindings) findings = output_reader_finish(reader, observed, (LogCut){0});
    g_autoptr(StepVerdict) verdict = step_verdict_decide(observed, findings);

    StoredCell stored = {cell_new(axes_new()), g_string_new(NULL)};
    g_string_printf(stored.log, LOG_NOTE_PREFIX "step %s\n%s", observed->step, run->output);
    EACH (const char, note, verdict->notes)
        g_string_append_printf(stored.log, LOG_NOTE_PREFIX "%s\n", note);
    Outcome *outcome = &stored.cell->outcome;
    outcome->state = verdict->cell_state;
    outcome->reason = g_strdup(verdict->reason);
    outcome->observations = observed;
    Step *step = outcome_add_step(outcome, observed->step, verdict->state);
    step->line = 1;
    step->tests[TEST_FAILED] = observed->reports.failed;
    EACH (const Failure, failure, verdict->failures)
        g_ptr_array_add(outcome->failures, failure_copy(failure));

    g_autoptr(json_t) json = outcome_to_json(outcome);
    outcome_clear(outcome);
    outcome_from_json(outcome, json);
    return stored;
}

static char *list_failures(const Outcome *outcome)
{
    GString *list = g_string_new(NULL);
    EACH (const Failure, failure, outcome->failures)
        g_string_append_printf(list, "%s%s from %s", list->len ? "; " : "", CATEGORY_NAMES[failure->category],
                               FAILURE_ORIGIN_NAMES[failure->origin]);
    return g_string_free(list, FALSE);
}

/* Gives a few bytes at a time, so that lines are split between reads. */
static gssize read_string(gpointer source, gint64 offset, char *buffer, gsize length,
                          G_GNUC_UNUSED GError **error)
{
    const GString *log = source;
    length = MIN(MIN(length, 7 + log->len / 8), log->len - offset);
    memcpy(buffer, log->str + offset, length);
    return (gssize)length;
}

static ReclassifyResult reclassify(const StoredCell *stored, const char *more_recipe)
{
    g_autoptr(Recipe) recipe = parse_recipe(more_recipe);
    g_autoptr(GPtrArray) renames = g_ptr_array_new_with_free_func((GDestroyNotify)signature_rename_free);
    return reclassify_cell(stored->cell, recipe, &(StoredLog){read_string, stored->log}, renames, NULL);
}

static void forget_observations(Outcome *outcome)
{
    g_clear_pointer(&outcome->observations, step_observations_free);
    EACH (Failure, failure, outcome->failures)
        failure->origin = ORIGIN_OUTPUT;
}

static void check_case(void **state)
{
    const Case *run = *state;
    g_auto(StoredCell) stored = run_step(run);
    Outcome *outcome = &stored.cell->outcome;
    g_autofree char *failures = list_failures(outcome);
    assert_string_equal(failures, run->failures);
    assert_string_equal(CELL_STATE_NAMES[outcome->state], CELL_STATE_NAMES[run->cell_state]);
    if (run->reason)
        assert_contains(outcome->reason, run->reason);

    g_auto(GStrv) lines = g_strsplit(stored.log->str, "\n", -1);
    EACH (const Failure, failure, outcome->failures)
        assert_string_equal(g_strstrip(lines[failure->line - 1]), failure->text);
    if (outcome->failures->len == 0)
        return;
    assert_int_equal(reclassify(&stored, run->recipe), RECLASSIFY_UNCHANGED);
    forget_observations(outcome);
    assert_int_equal(reclassify(&stored, run->recipe), RECLASSIFY_UNCHANGED);
}

#define NEW_RULE "triage: {rules: [{match: width, category: removed-api}]}"

TEST(a_new_rule_changes_the_failures_but_not_what_the_runner_saw)
{
    for (int is_old = 0; is_old < 2; is_old++) {
        g_auto(StoredCell) stored =
            run_step(&(Case){.output = UNDEFINED, {HITS("build", EXIT_REASON_OUT_OF_TIME, 60)}});
        Outcome *outcome = &stored.cell->outcome;
        if (is_old)
            forget_observations(outcome);
        assert_int_equal(reclassify(&stored, NEW_RULE), RECLASSIFY_CHANGED);
        g_autofree char *failures = list_failures(outcome);
        assert_string_equal(failures, "timeout from runner; removed-api from output");
        assert_contains(outcome_root_cause(outcome)->text, "60 s");
    }
}

TEST(the_failures_that_the_reclassify_of_0_1_0_spoilt_are_restored)
{
    g_auto(StoredCell) reordered = run_step(&(Case){.output = NO_NETWORK NO_HEADER, {EXITS("build", 1)}});
    Outcome *outcome = &reordered.cell->outcome;
    forget_observations(outcome);
    g_ptr_array_add(outcome->failures, g_ptr_array_steal_index(outcome->failures, 0));
    assert_int_equal(reclassify(&reordered, NULL), RECLASSIFY_CHANGED);
    assert_int_equal(outcome_root_cause(outcome)->category, CATEGORY_MISSING_HEADER);

    const Case run = {
        .output = "it is bad\ndone\n", {EXITS("test", 0)}, .recipe = "test: {run: t, fail: is bad}"};
    g_auto(StoredCell) unknown = run_step(&run);
    outcome = &unknown.cell->outcome;
    forget_observations(outcome);
    ((Failure *)outcome->failures->pdata[0])->category = CATEGORY_UNKNOWN;
    assert_int_equal(reclassify(&unknown, run.recipe), RECLASSIFY_CHANGED);
    assert_int_equal(outcome_root_cause(outcome)->category, CATEGORY_TEST_FAILURE);
}

TEST(a_cell_whose_log_has_expired_keeps_its_failures)
{
    g_auto(StoredCell) stored = run_step(&(Case){.output = UNDEFINED, {EXITS("build", 1)}});
    g_string_truncate(stored.log, 0);
    assert_int_equal(reclassify(&stored, NEW_RULE), RECLASSIFY_UNCHANGED);
    forget_observations(&stored.cell->outcome);
    assert_int_equal(reclassify(&stored, NEW_RULE), RECLASSIFY_UNCHANGED);
}

TEST(a_failure_in_the_part_of_the_log_that_was_left_out_is_kept)
{
    g_auto(StoredCell) stored = run_step(&(Case){.output = "start\n" UNDEFINED "end\n", {EXITS("build", 1)}});
    g_string_replace(stored.log, UNDEFINED, LOG_NOTE_PREFIX "the log passed its limit\n", 1);
    stored.cell->outcome.observations->output.cut_line = 3;
    assert_int_equal(reclassify(&stored, NULL), RECLASSIFY_UNCHANGED);
    forget_observations(&stored.cell->outcome);
    assert_int_equal(reclassify(&stored, NULL), RECLASSIFY_UNCHANGED);
}

TEST(a_line_longer_than_the_read_buffer_keeps_the_line_numbers)
{
    g_autofree char *filler = g_strnfill(600000, 'x'), *output = g_strconcat(filler, "\n" UNDEFINED, NULL);
    g_auto(StoredCell) stored = run_step(&(Case){.output = output, {EXITS("build", 1)}});
    assert_int_equal(reclassify(&stored, NEW_RULE), RECLASSIFY_CHANGED);
    assert_int_equal(outcome_root_cause(&stored.cell->outcome)->line, 3);
}

TEST(failed_cases_that_are_too_large_to_store_keep_their_failures)
{
    g_autofree char *filler = g_strnfill(100000, '\n'), *detail = g_strconcat(BAD_WRITE, filler, NULL);
    g_auto(StoredCell) stored =
        run_step(&(Case){.output = CTEST_FAILED, {EXITS("test", 8)}, {"scan", TRUE, .detail = detail}});
    assert_int_equal(stored.cell->outcome.observations->reports.failed_cases->len, 0);
    assert_int_equal(reclassify(&stored, NULL), RECLASSIFY_UNCHANGED);
}

int main(void)
{
    struct CMUnitTest cases[G_N_ELEMENTS(CASES)];
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        cases[i] = (struct CMUnitTest){CASES[i].name, check_case, .initial_state = (void *)&CASES[i]};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_rule_changes_the_failures_but_not_what_the_runner_saw),
        cmocka_unit_test(the_failures_that_the_reclassify_of_0_1_0_spoilt_are_restored),
        cmocka_unit_test(a_cell_whose_log_has_expired_keeps_its_failures),
        cmocka_unit_test(a_failure_in_the_part_of_the_log_that_was_left_out_is_kept),
        cmocka_unit_test(a_line_longer_than_the_read_buffer_keeps_the_line_numbers),
        cmocka_unit_test(failed_cases_that_are_too_large_to_store_keep_their_failures),
    };
    return cmocka_run_group_tests(cases, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
