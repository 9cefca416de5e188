#include "daemon/scheduler/cell_queue.h"
#include "runners/toolchain/platform.h"
#include "tests/unit/unit.h"

#define NATIVE ((char *)platform_native()->cpu)
#define OTHER ((char *)platform_other()->cpu)
#define GIB (1L << 30)

static GPtrArray *list_pools(Pool *pools, int count)
{
    GPtrArray *list = g_ptr_array_new();
    for (int i = 0; i < count; i++) {
        pools[i].index = i;
        g_ptr_array_add(list, &pools[i]);
    }
    return list;
}

static Cell *cell_for(const char *cpu)
{
    Axes *axes = axes_new();
    axes_set(axes, AXIS_CPU, cpu);
    return cell_new(axes);
}

static gboolean let_down(CellQueue *cell_queue, const Pool *pool, const char *next_action, const char *node)
{
    g_autoptr(json_t) answer = json_pack("{ss ss?}", "sequel", next_action, "node", node);
    return cell_queue_retry(cell_queue, cell_queue_take(cell_queue, pool), pool, answer);
}

TEST(a_cell_of_the_other_cpu_goes_to_its_pool_if_one_builds_and_is_cross_built_otherwise)
{
    Pool each[] = {{.cpu = NATIVE}, {.cpu = OTHER, .card.sm = 90}, {.cpu = OTHER}};
    g_autoptr(Cell) cell = cell_for(OTHER);
    for (int count = 2; count <= 3; count++) {
        g_autoptr(GPtrArray) pools = list_pools(each, count);
        g_autoptr(CellQueue) cell_queue = cell_queue_new(&(Config){.slots = 1, .pools = pools});
        cell_queue_add(cell_queue, cell);
        assert_int_equal(cell_queue_count_local(cell_queue), count == 2);
        assert_int_equal(cell_queue_pools(cell_queue), POOL_BIT(count == 2 ? 0 : 2));
        assert_ptr_equal(cell_queue_take(cell_queue, &each[count == 2 ? 0 : 2]), cell);
    }
}

TEST(a_cell_tries_three_nodes_of_a_pool_then_the_other_pools_and_then_gives_up)
{
    Pool each[] = {{.cpu = NATIVE}, {.cpu = NATIVE}};
    g_autoptr(GPtrArray) pools = list_pools(each, 2);
    g_autoptr(CellQueue) cell_queue = cell_queue_new(&(Config){.pools = pools});
    g_autoptr(Cell) cell = cell_for(NATIVE);
    cell_queue_add(cell_queue, cell);

    assert_true(let_down(cell_queue, &each[0], "other-node", "a") &&
                let_down(cell_queue, &each[0], "other-node", "b"));
    assert_true(g_strv_equal((const char *const *)cell_queue_avoided_nodes(cell_queue, cell),
                             (const char *[]){"a", "b", NULL}));
    assert_int_equal(cell_queue_pools(cell_queue), POOL_BIT(0) | POOL_BIT(1));
    assert_true(let_down(cell_queue, &each[0], "other-node", "c"));
    assert_int_equal(cell_queue_pools(cell_queue), POOL_BIT(1));
    assert_false(let_down(cell_queue, &each[1], "other-pool", NULL));
    assert_int_equal(cell_queue_count(cell_queue), 0);

    cell_queue_add(cell_queue, cell);
    assert_int_equal(cell_queue_pools(cell_queue), POOL_BIT(1));
}

static PoolMatch offer_for(const TestStep *step, const char *sm)
{
    Pool each[] = {
        {.name = "cpu", .cpu = NATIVE},
        {.name = "a100", .cpu = NATIVE, .card = {NULL, "NVIDIA A100", 80, 40 * GIB, 1}},
        {.name = "h100", .cpu = NATIVE, .card = {NULL, "NVIDIA H100", 90, 80 * GIB, 4}},
        {.name = "gh200", .cpu = OTHER, .card = {NULL, "NVIDIA GH200", 90, 96 * GIB, 1}},
    };
    g_autoptr(GPtrArray) pools = list_pools(each, G_N_ELEMENTS(each));
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CUDA, "12.9");
    axes_set(axes, AXIS_SM, sm);
    g_autoptr(json_t) json =
        json_pack("{s[{s[s] s[s] sb}]}", "compiles", "code", sm, "ptx", sm, "succeeded", TRUE);
    g_autoptr(Manifest) manifest = manifest_from_json(json);
    g_autoptr(GpuRequirements) requirements = gpu_requirements_new(step, axes, manifest);
    return placement_for_cards(pools, requirements, NATIVE);
}

TEST(gpu_tests_go_to_the_pools_whose_cards_fit_and_show_the_most)
{
    static const struct {
        TestStep step;
        const char *sm;
        PoolSet pools;
        Evidence evidence;
    } CASES[] = {
        {{.gpus = 1}, "80", POOL_BIT(1), EVIDENCE_RAN},
        {{.gpus = 1}, "90a", POOL_BIT(2), EVIDENCE_RAN},
        {{.gpus = 1}, "75", POOL_BIT(1) | POOL_BIT(2), EVIDENCE_RAN_JIT},
        {{.gpus = 2}, "80", POOL_BIT(2), EVIDENCE_RAN_JIT},
        {{.gpus = 1, .model = "h100"}, "80", POOL_BIT(2), EVIDENCE_RAN_JIT},
        {{.gpus = 1, .memory = 64 * GIB}, "75", POOL_BIT(2), EVIDENCE_RAN_JIT},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        PoolMatch pool_match = offer_for(&CASES[i].step, CASES[i].sm);
        assert_int_equal(pool_match.placement.pools, CASES[i].pools);
        assert_int_equal(pool_match.evidence, CASES[i].evidence);
        assert_null(pool_match.refusal);
    }
    g_autofree char *refusal = offer_for(&(TestStep){.gpus = 8}, "80").refusal;
    assert_contains(refusal, "in pool h100, the tests need 8 cards, and its gpu.count is 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_of_the_other_cpu_goes_to_its_pool_if_one_builds_and_is_cross_built_otherwise),
        cmocka_unit_test(a_cell_tries_three_nodes_of_a_pool_then_the_other_pools_and_then_gives_up),
        cmocka_unit_test(gpu_tests_go_to_the_pools_whose_cards_fit_and_show_the_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
