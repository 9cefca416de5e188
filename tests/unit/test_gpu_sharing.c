#include "matrix/gpu/sharing.h"
#include "runners/gpu/process_info.h"
#include "tests/unit/unit.h"

#include <unistd.h>

#define MIB ((gint64)1 << 20)
#define UNKNOWN GPU_PROCESS_UNKNOWN

static Card *add_card(GpuInventory *gpu_inventory, gint64 mebibytes)
{
    Card *card = gpu_inventory_add(gpu_inventory, 0);
    card->memory = mebibytes * MIB;
    return card;
}

static void add_idle(Card *card, int pid, gint64 mebibytes)
{
    *card_add_process(card, 0) = (GpuProcess){.pid = pid, .memory = mebibytes * MIB, .age = 3600};
}

TEST(only_a_small_idle_old_process_is_resident)
{
    static const struct {
        GpuProcess process;
        gboolean blocks;
    } CASES[] = {
        {{.memory = 500 * MIB, .age = 3600}, FALSE},
        {{.memory = 2000 * MIB, .age = 3600}, TRUE},
        {{.memory = 500 * MIB, .age = 2}, TRUE},
        {{.memory = 500 * MIB, .age = 3600, .gpu_percent = 1}, TRUE},
        {{.memory = 500 * MIB, .age = 3600, .cpu_percent = 100}, TRUE},
        {{.memory = UNKNOWN, .age = 3600}, TRUE},
        {{.memory = 500 * MIB, .age = UNKNOWN, .cpu_percent = UNKNOWN}, TRUE},
        {{.memory = 500 * MIB, .age = 3600, .gpu_percent = UNKNOWN}, TRUE},
        {{.draws = TRUE, .memory = 500 * MIB, .age = 3600, .gpu_percent = 4}, FALSE},
        {{.draws = TRUE, .memory = 500 * MIB, .age = UNKNOWN, .gpu_percent = UNKNOWN}, FALSE},
        {{.draws = TRUE, .memory = 500 * MIB, .age = 3600, .gpu_percent = 70}, TRUE},
        {{.draws = TRUE, .memory = 500 * MIB, .age = 2}, TRUE},
        {{.draws = TRUE, .memory = 2000 * MIB, .age = 3600}, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GpuInventory) surveyed = gpu_inventory_new();
        *card_add_process(add_card(surveyed, 24000), 0) = CASES[i].process;
        g_autoptr(json_t) json = gpu_inventory_to_json(surveyed);
        g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_from_json(json);
        if ((card_state(gpu_inventory->cards->pdata[0]) == CARD_BUSY) != CASES[i].blocks)
            fail_msg("case %zu", i);
    }
}

TEST(a_job_is_named_and_not_a_larger_resident)
{
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_new();
    Card *card = add_card(gpu_inventory, 24000);
    add_idle(card, 1, 900);
    card_add_process(card, 2)->memory = 300 * MIB;
    assert_int_equal(sharing_find_blocker(card)->pid, 2);
}

TEST(residents_block_once_they_hold_a_quarter_of_the_card)
{
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_new();
    Card *card = add_card(gpu_inventory, 4000);
    add_idle(card, 1, 300);
    add_idle(card, 2, 600);
    assert_null(sharing_find_blocker(card));
    add_idle(card, 3, 300);
    assert_int_equal(sharing_find_blocker(card)->pid, 2);
}

TEST(a_newcomer_explains_running_out_of_memory_however_idle)
{
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_new();
    Card *before = add_card(gpu_inventory, 8000), *after = add_card(gpu_inventory, 8000);
    add_idle(before, 1, 300);
    add_idle(after, 1, 310);
    assert_false(sharing_explains_out_of_memory(before, after, 0));
    add_idle(after, 2, 200);
    assert_true(sharing_explains_out_of_memory(before, after, 0));
}

TEST(proc_gives_the_name_and_age_of_the_processes_that_it_shows)
{
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_new();
    Card *card = add_card(gpu_inventory, 8000);
    card_add_process(card, getpid());
    card_add_process(card, 1);
    card_add_process(card, G_MAXINT);
    process_info_fill(gpu_inventory);
    const GpuProcess *own = &card->processes[0], *first = &card->processes[1], *absent = &card->processes[2];
    assert_string_equal(own->name, "test_gpu_sharing");
    assert_in_range(own->age, 0, first->age);
    assert_in_range(own->cpu_percent, 0, 100);
    assert_null(absent->name);
    assert_true(absent->age == UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_small_idle_old_process_is_resident),
        cmocka_unit_test(a_job_is_named_and_not_a_larger_resident),
        cmocka_unit_test(residents_block_once_they_hold_a_quarter_of_the_card),
        cmocka_unit_test(a_newcomer_explains_running_out_of_memory_however_idle),
        cmocka_unit_test(proc_gives_the_name_and_age_of_the_processes_that_it_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
