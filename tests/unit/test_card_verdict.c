#include "tests/unit/unit.h"

#include "matrix/gpu/launched_code.h"
#include "matrix/model/each.h"
#include "matrix/verdict/build.h"
#include "matrix/verdict/card_outcome.h"

#define OUT_OF_MEMORY "CUDA error: out of memory\n"
#define NO_IMAGE "no kernel image is available for execution on the device\n"
#define REFUSED(code) .refused = 1, .refusal = {code, "CUDA_ERROR_X", "fill"}

static char *SM_90[] = {"90", NULL}, *SM_80[] = {"80", NULL};

/* One run of a gpu_test, in a cell whose build gave `compiled` unless `built` says otherwise. */
typedef struct {
    const char *name;
    CardObservations card;
    CellState state;
    Evidence evidence;
    CardUse use;
    Evidence built;
    const char *words; /* of the cell's reason if it did not pass, else of the step's; NULL for no reason */
    const char *cause; /* the category of the first failure */
    int status;
    const char *output;
} Case;

#define CARD(...)                                                         \
    {                                                                     \
        .launches = {__VA_ARGS__}, .built_kernels = TRUE, .native = SM_90 \
    }
#define PASSES(level, card_use) CELL_PASSED, EVIDENCE_##level, CARD_USE_##card_use
#define FAILS(level, card_use) CELL_FAILED, EVIDENCE_##level, CARD_USE_##card_use
#define NO_VERDICT CELL_ERROR, EVIDENCE_COMPILED, CARD_USE_NOT_RECORDED

/* clang-format off */
static const Case CASES[] = {
    {"listing devices", CARD(0), PASSES(COMPILED, NONE), .words = "no program launched a kernel"},
    {"an allocation", CARD(.used_memory = TRUE), PASSES(COMPILED, SEEN), .words = "no kernel was launched"},
    {"only cuBLAS", CARD(.of_other_kernels = 3), PASSES(COMPILED, SEEN), .words = "did not build"},
    {"the cell's kernel", CARD(.of_built_kernels = 1), PASSES(RAN, SEEN), .words = NULL},
    {"through PTX", {{.of_built_kernels = 1}, TRUE, .jit = SM_80}, PASSES(RAN_JIT, SEEN), .words = NULL},
    {"other code of the build", {{.of_built_kernels = 1}, .built_kernels = TRUE}, PASSES(COMPILED, SEEN),
     .words = "ran in place of the cell's"},
    {"any kernel, if the cell built none", {{.of_unknown_kernels = 1}, .native = SM_90}, PASSES(RAN, SEEN),
     .built = EVIDENCE_LINK_CHECKED},
    {"the same on another architecture", {.launches = {.of_other_kernels = 1}}, PASSES(COMPILED, SEEN),
     .words = "is not the cell's"},
    {"a partial cell", CARD(.of_built_kernels = 1), PASSES(PARTIAL, SEEN), .built = EVIDENCE_PARTIAL},
    {"kernels with no names", CARD(.of_unknown_kernels = 2), PASSES(COMPILED, SEEN),
     .words = "could not be identified"},
    {"a cleared LD_AUDIT", CARD(.unobserved_program = "app"), PASSES(COMPILED, UNKNOWN),
     .words = "could not be observed, because app ran without"},
    {"a cleared LD_AUDIT beside a launch", CARD(.of_built_kernels = 1, .unobserved_program = "app"),
     PASSES(RAN, SEEN), .words = "more kernels may have run"},

    {"the only launch is refused", CARD(REFUSED(1), .used_memory = TRUE), FAILS(COMPILED, SEEN),
     .words = "status 0, and the driver refused its every launch: fill got CUDA_ERROR_X (1)", "kernel-resources"},
    {"a refusal explains a bare exit status", CARD(REFUSED(701)), FAILS(COMPILED, NONE), .words = "(701)",
     "kernel-resources", .status = 1, "bye\n"},
    {"the output's own cause stays", CARD(REFUSED(1)), FAILS(COMPILED, NONE), .words = "status 1",
     "gpu-out-of-memory", .status = 1, OUT_OF_MEMORY},
    {"no image", CARD(REFUSED(209)), FAILS(COMPILED, NONE), .words = "(209)", "no-kernel-image"},
    {"PTX that is too new for the driver", CARD(REFUSED(222)), NO_VERDICT, .words = "machine's driver",
     "driver-mismatch"},
    {"a test of a bad launch among good ones", CARD(REFUSED(1), .of_other_kernels = 1), PASSES(COMPILED, SEEN),
     .words = "did not build"},
    {"a refusal, when other launches may be unseen", CARD(REFUSED(1), .incomplete = TRUE),
     PASSES(COMPILED, UNKNOWN), .words = "could not be observed"},

    {"a failing test ran too", CARD(.of_built_kernels = 1), FAILS(RAN, SEEN), .words = "status 1", "unknown",
     .status = 1},
    {"some code has no image", CARD(.of_built_kernels = 1), FAILS(COMPILED, SEEN), .words = "status 1",
     "no-kernel-image", .status = 1, NO_IMAGE},
    {"a hardware fault voids a pass", {{.of_built_kernels = 1}, TRUE, SM_90, .fault = "it fell off"}, NO_VERDICT,
     .words = "it fell off"},
    {"a failed trial voids a refusal", {{REFUSED(1)}, .trial_problem = "CUDA is broken"}, NO_VERDICT,
     .words = "the tests failed, and now CUDA is broken"},
    {"another program took the memory", {.memory_shared = TRUE}, NO_VERDICT, .words = "another program",
     .status = 1, OUT_OF_MEMORY},
    {"which excuses nothing else", {.memory_shared = TRUE}, FAILS(COMPILED, NONE), .words = "status 1", "unknown",
     .status = 1},
};
/* clang-format on */

/* Judges the observations as they would be after they were stored. */
static void run_step(const Case *run, Outcome *outcome)
{
    g_autoptr(StepObservations) live = step_observations_new(STEP_GPU_TEST);
    live->status = run->status;
    live->card = (CardObservations *)&run->card;
    g_autoptr(json_t) json = step_observations_to_json(live);
    live->card = NULL;
    g_autoptr(StepObservations) observed = step_observations_from_json(json);
    observed->output = (OutputRange){2, run->output ? 3 : 2, .is_empty = !run->output};

    const char *text = "build: make\ngpu_test: ./app\n", *output = run->output ? run->output : "";
    g_autoptr(Recipe) recipe = recipe_parse("recipe", text, strlen(text), NULL);
    g_autoptr(OutputReader) reader = output_reader_new(recipe, NULL, STEP_GPU_TEST, 2);
    output_reader_feed(reader, output, strlen(output));
    g_autoptr(StepFindings) findings = output_reader_finish(reader, observed, (LogCut){0});
    g_autoptr(StepVerdict) verdict = step_verdict_decide(observed, findings);

    outcome->state = verdict->state == STEP_PASSED ? CELL_PASSED : verdict->cell_state;
    outcome->reason = g_strdup(verdict->reason);
    outcome->evidence = run->built ? run->built : EVIDENCE_COMPILED;
    outcome_add_step(outcome, STEP_GPU_TEST, verdict->state);
    g_ptr_array_add(outcome->tests, test_result_new(STEP_TEST, "on the CPU"));
    g_ptr_array_add(outcome->tests, test_result_new(STEP_GPU_TEST, "on the card"));
    EACH (const Failure, failure, verdict->failures)
        g_ptr_array_add(outcome->failures, failure_copy(failure));
    card_outcome_update(outcome, observed->card, &verdict->card);
}

TEST(a_cell_claims_only_what_was_seen_on_the_card)
{
    for (const Case *run = CASES; run < CASES + G_N_ELEMENTS(CASES); run++) {
        g_auto(Outcome) outcome;
        outcome_init(&outcome, CELL_RUNNING);
        run_step(run, &outcome);
        const Step *step = outcome_find_step(&outcome, STEP_GPU_TEST);
        const char *reason = outcome.reason ? outcome.reason : step->reason;
        const Failure *cause = outcome_root_cause(&outcome);
        guint tests = run->state == CELL_ERROR && !run->cause ? 1 : 2;
        if (outcome.state != run->state || outcome.evidence != run->evidence || step->card_use != run->use ||
            (reason && run->words ? !strstr(reason, run->words) : reason != run->words) ||
            g_strcmp0(cause ? CATEGORY_NAMES[cause->category] : NULL, run->cause) != 0 ||
            outcome.tests->len != tests)
            fail_msg("%s: %s, %s, use %s, %u tests, cause %s: %s", run->name, CELL_STATE_NAMES[outcome.state],
                     EVIDENCE_NAMES[outcome.evidence], CARD_USE_NAMES[step->card_use], outcome.tests->len,
                     cause ? CATEGORY_NAMES[cause->category] : "none", reason ? reason : "no reason");
    }
}

TEST(only_the_architecture_that_the_card_took_ran_or_failed)
{
    g_auto(Outcome) outcome;
    outcome_init(&outcome, CELL_RUNNING);
    const ArchOutcome *old = outcome_add_architecture(&outcome, "80", CELL_PASSED, EVIDENCE_COMPILED);
    const ArchOutcome *new = outcome_add_architecture(&outcome, "90", CELL_PASSED, EVIDENCE_COMPILED);
    run_step(&(Case){.card = CARD(.of_built_kernels = 1), .status = 1}, &outcome);
    assert_true(old->state == CELL_PASSED && old->evidence == EVIDENCE_COMPILED);
    assert_true(new->state == CELL_FAILED &&new->evidence == EVIDENCE_RAN);
    assert_string_equal(new->signature, outcome_root_cause(&outcome)->signature);
}

static BuildState judge_build(Require require, CardUse first, CardUse second, const char *words)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (int i = 0; i < 2; i++) {
        Cell *cell = cell_new(axes_new());
        cell->outcome.state = CELL_PASSED;
        outcome_add_step(&cell->outcome, STEP_GPU_TEST, STEP_PASSED)->card_use = i ? second : first;
        g_autoptr(json_t) stored = outcome_to_json(&cell->outcome);
        outcome_clear(&cell->outcome);
        outcome_from_json(&cell->outcome, stored);
        g_ptr_array_add(cells, cell);
    }
    g_autofree char *reason = NULL;
    BuildState verdict = build_verdict(cells, require, &reason);
    if (words)
        assert_contains(reason, words);
    return verdict;
}

TEST(require_is_met_unless_the_card_is_known_to_be_unused)
{
    assert_int_equal(judge_build(REQUIRE_ANY, CARD_USE_NONE, CARD_USE_NONE, "made no use of the card"),
                     BUILD_ERROR);
    assert_int_equal(judge_build(REQUIRE_ANY, CARD_USE_NONE, CARD_USE_SEEN, NULL), BUILD_PASSED);
    assert_int_equal(judge_build(REQUIRE_ALL, CARD_USE_SEEN, CARD_USE_NONE, "made no use of the card"),
                     BUILD_ERROR);
    assert_int_equal(judge_build(REQUIRE_ALL, CARD_USE_UNKNOWN, CARD_USE_NOT_RECORDED, NULL), BUILD_PASSED);
    assert_int_equal(judge_build(REQUIRE_NONE, CARD_USE_NONE, CARD_USE_NONE, NULL), BUILD_PASSED);
}

static GPtrArray *one_card(Card *card)
{
    GPtrArray *cards = g_ptr_array_new();
    g_ptr_array_add(cards, card);
    return cards;
}

/* `rows` is like "a:80 a:90", and the result lists their launches. `a` was launched 5 times. */
static void assert_launches(const char *rows, int card, LaunchCounts counts, const char *expected)
{
    g_autoptr(KernelList) list = kernel_list_new();
    g_auto(GStrv) words = g_strsplit(rows, " ", 0);
    for (GStrv word = words; *word; word++) {
        Kernel *kernel = g_new(Kernel, 1);
        *kernel = (Kernel){.symbol = g_strndup(*word, 1), .sm = g_strdup(*word + 2), .launches = 99};
        g_ptr_array_add(list->kernels, kernel);
    }
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    gint64 five = 5;
    g_hash_table_insert(by_symbol, "a", &five);
    Card leased = {.sm = card};
    g_autoptr(GPtrArray) cards = one_card(&leased);
    launched_code_count(list, cards, &counts, by_symbol);
    g_autoptr(GString) found = g_string_new(NULL);
    EACH (const Kernel, kernel, list->kernels)
        g_string_append_printf(found, "%s%" G_GINT64_FORMAT, found->len ? " " : "", kernel->launches);
    assert_string_equal(found->str, expected);
}

TEST(a_kernel_gets_its_launches_only_where_they_are_certain)
{
    const LaunchCounts all = {0};
    assert_launches("a:90 b:90 c:100", 90, all, "5 0 0");
    assert_launches("a:80 a:90 a:100 b:80 b:90", 90, all, "-1 5 -1 -1 0");
    assert_launches("a:75 a:80", 90, all, "-1 5");
    assert_launches("a:90 a:90 b:90 b:90", 90, all, "-1 -1 0 0");
    assert_launches("a:90 b:90", 90, (LaunchCounts){.of_unknown_kernels = 1}, "5 -1");
    assert_launches("a:90 b:90", 90, (LaunchCounts){.unobserved_program = "app"}, "5 -1");
}

static CardObservations *describe_launch(const char *sm, const KernelList *kernels)
{
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CUDA, "13.0");
    axes_set(axes, AXIS_SM, sm);
    g_autoptr(GpuRequirements) requirements = gpu_requirements_new(&(TestStep){0}, axes, NULL);
    Card leased = {.sm = 90};
    g_autoptr(GPtrArray) cards = one_card(&leased);
    CardObservations *observed = card_observations_new();
    observed->launches.of_other_kernels = 1;
    launched_code_describe(observed, requirements, cards, kernels);
    return observed;
}

TEST(any_kernel_counts_only_if_the_cell_is_known_to_have_none_and_is_for_the_card)
{
    g_autoptr(KernelList) none = kernel_list_new();
    g_autoptr(CardObservations) own = describe_launch("80+90", none), other = describe_launch("80", none);
    assert_true(!own->built_kernels && g_strv_equal((const char **)own->native, (const char **)SM_90));
    assert_true(!*own->jit && !*other->native && !*other->jit);

    none->incomplete = TRUE;
    g_autoptr(CardObservations) unread = describe_launch("90", none);
    assert_true(unread->built_kernels && unread->launches.of_unknown_kernels == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_claims_only_what_was_seen_on_the_card),
        cmocka_unit_test(only_the_architecture_that_the_card_took_ran_or_failed),
        cmocka_unit_test(require_is_met_unless_the_card_is_known_to_be_unused),
        cmocka_unit_test(a_kernel_gets_its_launches_only_where_they_are_certain),
        cmocka_unit_test(any_kernel_counts_only_if_the_cell_is_known_to_have_none_and_is_for_the_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
