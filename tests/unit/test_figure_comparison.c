/* What a comparison says of kernels and artifacts, and what counts as a performance regression. */
#include "matrix/gpu/occupancy.h"
#include "matrix/history/figure_comparison.h"
#include "matrix/history/performance_rules.h"
#include "matrix/model/each.h"
#include "tests/unit/figure_support.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

#define MIB ((gint64)1024 * 1024)

/* Two builds, whose cells have the sm 70, 71 and so on. */
typedef struct {
    FakeKernels *kernels;
    GPtrArray *base, *head;
} Builds;

static Builds builds_new(const char *base, const char *head)
{
    return (Builds){fake_kernels_new(), fake_cells_new(1, base), fake_cells_new(2, head)};
}

static void builds_clear(Builds *builds)
{
    g_hash_table_unref(builds->kernels);
    g_ptr_array_unref(builds->base);
    g_ptr_array_unref(builds->head);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builds, builds_clear)

/* NULL leaves the kernel out of that build. */
static void add(const Builds *builds, int cell, const char *name, const char *base, const char *head)
{
    if (base)
        fake_kernels_add(builds->kernels, builds->base->pdata[cell], name, base);
    if (head)
        fake_kernels_add(builds->kernels, builds->head->pdata[cell], name, head);
}

static Outcome *outcome_at(const GPtrArray *cells, int cell)
{
    return &((Cell *)cells->pdata[cell])->outcome;
}

/* A line for each change, with ! before those that regressed. */
static void assert_comparison(const Builds *builds, MachineCodeState machine_code, const char *expected)
{
    FigureComparison comparison =
        figure_comparison_make(fake_kernels_source(builds->kernels), builds->base, builds->head);
    g_autoptr(GPtrArray) changes = comparison.changes;
    g_autoptr(GString) lines = g_string_new(NULL);
    EACH (const Change, change, changes) {
        g_autofree char *subject = change_subject(change), *words = change_describe(change);
        g_string_append_printf(lines, "%s%s x%d: %s (%s)\n", change->regressed ? "!" : "", subject,
                               (int)change->count, words, change->summary);
    }
    assert_string_equal(lines->str, expected);
    assert_string_equal(MACHINE_CODE_STATE_NAMES[comparison.machine_code],
                        MACHINE_CODE_STATE_NAMES[machine_code]);
}

TEST(the_most_important_change_comes_first_with_where_it_happened)
{
    g_auto(Builds) builds = builds_new("pp", "pp");
    for (int cell = 0; cell < 2; cell++) {
        add(&builds, cell, "constant()", "", "code_hash=2");
        add(&builds, cell, "longer()", "code_size=128", "code_size=256 code_hash=2");
        add(&builds, cell, "healed()", "spills=400", "code_hash=2");
        add(&builds, cell, "same()", "", "");
        add(&builds, cell, "old()", "", NULL);
        add(&builds, cell, "fresh()", NULL, "spills=800");
        add(&builds, cell, "blur()", "",
            cell ? "spills=48 code_size=512 code_hash=2" : "spills=4 code_hash=2");
    }
    assert_comparison(
        &builds, MACHINE_CODE_CHANGED,
        "!blur() x1: spills 0 -> 48 bytes (sm = 71)\n"
        "healed() x1: spills 400 -> 0 bytes (the cells that were compared)\n"
        "longer() x1: code size 128 -> 256 bytes (the cells that were compared)\n"
        "fresh() x1: added (the cells that were compared)\n"
        "old() x1: removed (the cells that were compared)\n"
        "constant() x1: other machine code, with the same figures (the cells that were compared)\n");
}

TEST(three_thousand_instances_of_a_template_are_one_change)
{
    g_auto(Builds) builds = builds_new("p", "p");
    for (int i = 0; i < 3000; i++) {
        g_autofree char *name = g_strdup_printf("(anonymous namespace)::gemm<%d>(float*)", i);
        g_autofree char *head = g_strdup_printf("registers=%d code_size=%d code_hash=2", 40 + i % 7, i);
        add(&builds, 0, name, "", head);
    }
    assert_comparison(
        &builds, MACHINE_CODE_CHANGED,
        "(anonymous namespace)::gemm<...> x3000: registers 32 -> 46 (the cells that were compared)\n");
}

TEST(a_kernel_of_a_fat_cell_changes_only_for_its_own_architecture)
{
    g_auto(Builds) builds = builds_new("p", "p");
    for (int sm = 0; sm < 2; sm++) {
        axes_set(((Cell *)builds.base->pdata[0])->axes, AXIS_SM, sm ? "90a" : "80");
        axes_set(((Cell *)builds.head->pdata[0])->axes, AXIS_SM, sm ? "90a" : "80");
        add(&builds, 0, "blur()", "", sm ? "spills=64 code_hash=2" : "");
    }
    axes_set(((Cell *)builds.base->pdata[0])->axes, AXIS_SM, "80+90");
    axes_set(((Cell *)builds.head->pdata[0])->axes, AXIS_SM, "80+90");
    assert_comparison(&builds, MACHINE_CODE_CHANGED, "!blur() x1: spills 0 -> 64 bytes (sm = 90)\n");
}

TEST(a_kernel_is_followed_to_another_source_and_to_other_parameters)
{
    g_auto(Builds) builds = builds_new("p", "p");
    add(&builds, 0, "moved<1>()", "", NULL);
    Kernel *moved = fake_kernels_add(builds.kernels, builds.head->pdata[0], "moved<1>()", "");
    g_free(moved->source);
    moved->source = g_strdup("other.cu");
    add(&builds, 0, "scan<1>(void (*)(int))", "", NULL);
    add(&builds, 0, "scan<2>(void (*)(int))", "", NULL);
    add(&builds, 0, "scan<1>(void (*)(int), int)", NULL, "");
    add(&builds, 0, "scan<2>(void (*)(int), int)", NULL, "spills=64 code_hash=2");
    add(&builds, 0, "tile<64>()", "", NULL);
    add(&builds, 0, "tile<128>()", NULL, "spills=32 code_hash=2");
    assert_comparison(&builds, MACHINE_CODE_CHANGED,
                      "!scan<2>(void (*)(int), int) x1: spills 0 -> 64 bytes (the cells that were compared)\n"
                      "!tile<128>() x1: spills 0 -> 32 bytes (the cells that were compared)\n");
}

TEST(an_artifact_is_followed_through_its_versions)
{
    g_auto(Builds) builds = builds_new("p", "p");
    outcome_add_artifact(outcome_at(builds.base, 0), "dist/demo-1.2.dev4+g3f2a91c-cp311.whl", "", 10 * MIB);
    outcome_add_artifact(outcome_at(builds.head, 0), "dist/demo-1.3rc1-cp311.whl", "", 12 * MIB);
    outcome_add_artifact(outcome_at(builds.base, 0), "demo-3f2a91c.tar", "", MIB);
    outcome_add_artifact(outcome_at(builds.head, 0), "demo-ab0c9de.tar", "", MIB + 8);
    outcome_add_artifact(outcome_at(builds.head, 0), "new", "", MIB);
    assert_comparison(
        &builds, MACHINE_CODE_UNKNOWN,
        "!dist/demo-1.3rc1-cp311.whl x1: size 10.0 MiB -> 12.0 MiB (the cells that were compared)\n"
        "demo-ab0c9de.tar x1: size 1.0 MiB, +8 bytes (the cells that were compared)\n");
}

static Builds equal_builds(const char *base, const char *head)
{
    Builds builds = builds_new(base, head);
    for (int cell = 0; cell < 2; cell++)
        add(&builds, cell, "k()", cell < (int)builds.base->len ? "" : NULL, "");
    return builds;
}

TEST(machine_code_is_the_same_only_if_all_of_it_was_compared)
{
    g_auto(Builds) same = equal_builds("pp", "pp"), failed = equal_builds("pf", "pp");
    g_auto(Builds) error = equal_builds("pp", "pe"), new_cell = equal_builds("p", "pp");
    assert_comparison(&same, MACHINE_CODE_SAME, "");
    assert_comparison(&failed, MACHINE_CODE_UNKNOWN, "");
    assert_comparison(&error, MACHINE_CODE_UNKNOWN, "");
    assert_comparison(&new_cell, MACHINE_CODE_UNKNOWN, "");

    g_auto(Builds) only_ptx = equal_builds("pp", "pp"), expired = equal_builds("pp", "pp");
    add(&only_ptx, 1, "ptx()", "code_hash=0", "code_hash=0");
    assert_comparison(&only_ptx, MACHINE_CODE_UNKNOWN, "");
    fake_kernels_expire(expired.kernels, expired.base->pdata[1]);
    assert_comparison(&expired, MACHINE_CODE_UNKNOWN, "");

    g_auto(Builds) unreadable = equal_builds("pp", "pp"), no_kernels = builds_new("p", "p");
    add(&unreadable, 1, "hidden()", "", NULL);
    outcome_at(unreadable.head, 1)->kernel_counts.incomplete = TRUE;
    assert_comparison(&unreadable, MACHINE_CODE_UNKNOWN, "");
    assert_comparison(&no_kernels, MACHINE_CODE_UNKNOWN, "");
}

static gboolean lacks_base_kernels(const char *base, const char *head)
{
    g_auto(Builds) builds = equal_builds(base, head);
    add(&builds, 1, "other()", NULL, "");
    FigureComparison comparison =
        figure_comparison_make(fake_kernels_source(builds.kernels), builds.base, builds.head);
    g_ptr_array_unref(comparison.changes);
    return comparison.lacks_base_kernels;
}

TEST(kernels_that_the_base_did_not_build_are_noted)
{
    assert_false(lacks_base_kernels("pp", "pp"));
    assert_true(lacks_base_kernels("pf", "pp"));
    assert_true(lacks_base_kernels("p", "pp"));
}

TEST(a_cell_that_is_over_budget_is_still_compared)
{
    g_auto(Builds) builds = builds_new("p", "f");
    ((Failure *)outcome_at(builds.head, 0)->failures->pdata[0])->category = CATEGORY_OVER_BUDGET;
    add(&builds, 0, "k()", "", "spills=64 code_hash=2");
    assert_comparison(&builds, MACHINE_CODE_CHANGED,
                      "!k() x1: spills 0 -> 64 bytes (the cells that were compared)\n");
}

TEST(kernels_are_not_new_just_because_an_older_release_listed_none)
{
    g_auto(Builds) builds = builds_new("p", "p");
    outcome_at(builds.base, 0)->evidence = EVIDENCE_COMPILED;
    add(&builds, 0, "k()", NULL, "");
    assert_comparison(&builds, MACHINE_CODE_UNKNOWN, "");
}

static FigureVerdict judge(PerformanceCategory category, const char *base, const char *head)
{
    g_auto(Builds) builds = builds_new("p", "p");
    Measurement before =
        measurement_of_kernel(fake_kernels_add(builds.kernels, builds.base->pdata[0], "k", base));
    Measurement after =
        measurement_of_kernel(fake_kernels_add(builds.kernels, builds.head->pdata[0], "k", head));
    return performance_judge(category, &before, &after);
}

TEST(spills_regress_by_half_and_by_the_floor)
{
    assert_int_equal(judge(PERFORMANCE_SPILLS, "", "spills=16"), VERDICT_REGRESSED);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "", "spills=12"), VERDICT_WORSE);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "", "spills=8"), VERDICT_RETURNED);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "spills=128", "spills=192"), VERDICT_REGRESSED);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "spills=128", "spills=188"), VERDICT_WORSE);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "spills=128", "spills=144"), VERDICT_RETURNED);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "spills=-1", "spills=400"), VERDICT_UNKNOWN);
    assert_int_equal(judge(PERFORMANCE_SPILLS, "spills=400", "spills=-1"), VERDICT_UNKNOWN);
}

TEST(occupancy_regresses_only_at_a_known_block_size_that_stays)
{
    const PerformanceCategory category = PERFORMANCE_OCCUPANCY;
    assert_int_equal(judge(category, "block_size=256", "block_size=256 registers=64"), VERDICT_REGRESSED);
    assert_int_equal(judge(category, "block_size=256", "block_size=256 shared=40000"), VERDICT_REGRESSED);
    assert_int_equal(judge(category, "block_size=256 registers=49", "block_size=256 registers=64"),
                     VERDICT_RETURNED);
    assert_int_equal(judge(category, "block_size=32 shared=3072", "block_size=32 shared=3076"),
                     VERDICT_WORSE);
    assert_int_equal(judge(category, "block_size=1024", "block_size=128 registers=128"), VERDICT_WORSE);
    assert_int_equal(judge(category, "", "registers=255"), VERDICT_UNKNOWN);
}

static FigureVerdict judge_size(gint64 base, gint64 head)
{
    Measurement before = measurement_of_artifact(&(Artifact){"a", "", base});
    Measurement after = measurement_of_artifact(&(Artifact){"a", "", head});
    return performance_judge(PERFORMANCE_SIZE, &before, &after);
}

TEST(an_artifact_regresses_by_a_fifth_and_by_the_floor)
{
    assert_int_equal(judge_size(5 * MIB, 6 * MIB), VERDICT_REGRESSED);
    assert_int_equal(judge_size(5 * MIB, 6 * MIB - 1), VERDICT_WORSE);
    assert_int_equal(judge_size(5 * MIB, 5 * MIB + 200000), VERDICT_RETURNED);
    assert_int_equal(judge_size(260000, 375000), VERDICT_RETURNED);
}

TEST(occupancy_is_limited_by_warps_blocks_registers_or_shared_memory)
{
    assert_int_equal(occupancy_of("86", (BlockResources){1024, 16, 0}).warps, 32);
    assert_int_equal(occupancy_of("86", (BlockResources){32, 16, 0}).warps, 16);
    assert_int_equal(occupancy_of("80", (BlockResources){256, 32, 0}).warps, 64);
    assert_int_equal(occupancy_of("80", (BlockResources){256, 33, 0}).warps, 48);
    assert_int_equal(occupancy_of("90a", (BlockResources){128, 168, 0}).warps, 12);
    assert_int_equal(occupancy_of("80", (BlockResources){128, 32, 40960}).warps, 16);
    assert_int_equal(occupancy_of("80", (BlockResources){128, 32, 40961}).warps, 12);
    assert_int_equal(occupancy_of("60", (BlockResources){32, 83, 0}).warps, 22);
    assert_int_equal(occupancy_of("999", (BlockResources){128, 32, 0}).max_warps, 0);
    assert_int_equal(occupancy_of("80", (BlockResources){128, G_MAXINT64, 0}).max_warps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_important_change_comes_first_with_where_it_happened),
        cmocka_unit_test(three_thousand_instances_of_a_template_are_one_change),
        cmocka_unit_test(a_kernel_of_a_fat_cell_changes_only_for_its_own_architecture),
        cmocka_unit_test(a_kernel_is_followed_to_another_source_and_to_other_parameters),
        cmocka_unit_test(an_artifact_is_followed_through_its_versions),
        cmocka_unit_test(machine_code_is_the_same_only_if_all_of_it_was_compared),
        cmocka_unit_test(kernels_that_the_base_did_not_build_are_noted),
        cmocka_unit_test(a_cell_that_is_over_budget_is_still_compared),
        cmocka_unit_test(kernels_are_not_new_just_because_an_older_release_listed_none),
        cmocka_unit_test(spills_regress_by_half_and_by_the_floor),
        cmocka_unit_test(occupancy_regresses_only_at_a_known_block_size_that_stays),
        cmocka_unit_test(an_artifact_regresses_by_a_fifth_and_by_the_floor),
        cmocka_unit_test(occupancy_is_limited_by_warps_blocks_registers_or_shared_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
