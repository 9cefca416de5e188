#include "matrix/gpu/allocate.h"
#include "tests/unit/unit.h"

static const TestStep ONE_CARD = {.gpus = 1}, TWO_CARDS = {.gpus = 2};

static GpuRequirements *requirements_for(const TestStep *step, const char *cuda, const char *sm,
                                         const char *code, const char *ptx)
{
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CUDA, cuda);
    axes_set(axes, AXIS_SM, sm);
    g_auto(GStrv) codes = g_strsplit(code, " ", 0), ptxs = g_strsplit(ptx, " ", 0);
    g_autoptr(json_t) json = json_pack("{s[{so so sb}]}", "compiles", "code", encode_strv(codes), "ptx",
                                       encode_strv(ptxs), "succeeded", TRUE);
    g_autoptr(Manifest) manifest = manifest_from_json(json);
    return gpu_requirements_new(step, axes, manifest);
}

/* 0 ends the list. */
static GpuInventory *inventory_of(const int *sms)
{
    GpuInventory *gpu_inventory = gpu_inventory_new();
    gpu_inventory->driver = g_strdup("580.1");
    gpu_inventory->cuda = 13000;
    for (int i = 0; sms[i]; i++)
        *gpu_inventory_add(gpu_inventory, i) =
            (Card){.uuid = g_strdup_printf("%d", i), .index = i, .sm = sms[i]};
    return gpu_inventory;
}

TEST(code_runs_natively_through_ptx_or_not_at_all)
{
    static const struct {
        const char *cuda, *sm, *code, *ptx;
        int card;
        Evidence evidence;
        const char *refusal;
    } CASES[] = {
        {"12.9", "90", "90", "90", 90, EVIDENCE_RAN, NULL},
        {"12.9", "90a", "90a", "90a", 90, EVIDENCE_RAN, NULL},
        {"13.2", "90", "90", "90", 90, EVIDENCE_RAN, NULL},
        {"12.0", "60", "60", "60", 90, EVIDENCE_RAN_JIT, NULL},
        {"12.9", "90", "", "90", 90, EVIDENCE_RAN_JIT, NULL},
        {"12.9", "80", "80", "", 89, EVIDENCE_RAN, NULL},
        {"12.9", "100f", "100f", "100f", 103, EVIDENCE_RAN, NULL},
        {"12.9", "120", "120a", "", 120, EVIDENCE_RAN, NULL},
        {"12.9", "120", "120a", "", 121, EVIDENCE_NONE, "cannot run sm_120 code"},
        {"12.9", "80", "80 90", "80", 90, EVIDENCE_NONE, NULL},
        {"12.9", "75+80", "75 80", "75 80", 90, EVIDENCE_RAN_JIT, NULL},
        {"13.2", "80", "", "", 90, EVIDENCE_NONE, NULL},
        {"12.9", "80", "80", "", 90, EVIDENCE_NONE, "cannot run sm_80 code that was built with no PTX"},
        {"12.9", "86", "86", "86", 80, EVIDENCE_NONE, "is sm_80, and cannot run sm_86 code"},
        {"12.9", "90a", "90a", "90a", 100, EVIDENCE_NONE, "cannot run sm_90a code"},
        {"12.9", "100a", "100a", "100a", 103, EVIDENCE_NONE, "cannot run sm_100a code"},
        {"12.9", "100f", "100f", "100f", 120, EVIDENCE_NONE, "cannot run sm_100f code"},
        {"13.2", "80", "80", "80", 90, EVIDENCE_NONE, "only up to CUDA 13.0, not 13.2"},
        {"14.0", "90", "90", "90", 90, EVIDENCE_NONE, "runs CUDA up to 13.0, and this was built with 14.0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GpuRequirements) requirements =
            requirements_for(&ONE_CARD, CASES[i].cuda, CASES[i].sm, CASES[i].code, CASES[i].ptx);
        g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){CASES[i].card, 0});
        g_autofree char *refusal =
            gpu_compat_explain(requirements, gpu_inventory, gpu_inventory->cards->pdata[0]);
        if (CASES[i].refusal) {
            assert_contains(refusal, CASES[i].refusal);
            continue;
        }
        assert_null(refusal);
        assert_int_equal(gpu_compat_best_evidence(requirements, gpu_inventory->cards->pdata[0]),
                         CASES[i].evidence);
    }
}

TEST(a_card_has_the_memory_that_it_is_sold_with)
{
    TestStep step = {.gpus = 1, .memory = G_GINT64_CONSTANT(80) << 30};
    g_autoptr(GpuRequirements) requirements = requirements_for(&step, "12.9", "90", "90", "");
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){90, 0});
    Card *card = gpu_inventory->cards->pdata[0];
    card->memory = G_GINT64_CONSTANT(81559) << 20;
    assert_null(gpu_compat_explain(requirements, gpu_inventory, card));
    card->memory = G_GINT64_CONSTANT(48) << 30;
    g_autofree char *refusal = gpu_compat_explain(requirements, gpu_inventory, card);
    assert_contains(refusal, "has 48.0");
}

/* Returns the cards with commas between, or the reason. */
static const char *ask(const GpuInventory *gpu_inventory, GHashTable *taken, const TestStep *step,
                       const char *sm, GpuAllocationKind kind)
{
    g_autoptr(GpuRequirements) requirements = requirements_for(step, "12.9", sm, sm, sm);
    g_auto(GpuAllocation) allocation = gpu_allocate(requirements, gpu_inventory, taken);
    assert_int_equal(allocation.kind, kind);
    g_autofree char *cards = allocation.cards ? g_strjoinv(",", allocation.cards) : NULL;
    return g_intern_string(cards ? cards : allocation.reason);
}

TEST(a_cell_waits_for_a_native_card_and_leaves_the_others_to_later_cells)
{
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){90, 80, 0});
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    assert_string_equal(ask(gpu_inventory, taken, &ONE_CARD, "80", ALLOCATION_GRANTED), "1");
    ask(gpu_inventory, taken, &ONE_CARD, "80", ALLOCATION_QUEUED);
    assert_string_equal(ask(gpu_inventory, taken, &ONE_CARD, "75", ALLOCATION_GRANTED), "0");
    ask(gpu_inventory, taken, &ONE_CARD, "90", ALLOCATION_QUEUED);
}

TEST(a_cell_that_needs_two_cards_is_not_overtaken)
{
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){90, 90, 0});
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    ask(gpu_inventory, taken, &ONE_CARD, "90", ALLOCATION_GRANTED);
    ask(gpu_inventory, taken, &TWO_CARDS, "90", ALLOCATION_QUEUED);
    ask(gpu_inventory, taken, &ONE_CARD, "90", ALLOCATION_QUEUED);
}

TEST(a_cell_that_another_program_blocks_keeps_no_card_idle)
{
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){90, 90, 0});
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    card_add_process(gpu_inventory_find(gpu_inventory, "0"), 42)->name = g_strdup("train");
    assert_contains(ask(gpu_inventory, taken, &TWO_CARDS, "90", ALLOCATION_BLOCKED),
                    "train (pid 42) is using card 0");
    assert_string_equal(ask(gpu_inventory, taken, &ONE_CARD, "90", ALLOCATION_GRANTED), "1");
}

TEST(mig_instances_do_not_add_up_to_several_cards)
{
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){80, 80, 0});
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    gpu_inventory_find(gpu_inventory, "0")->parent = g_strdup("GPU-1");
    gpu_inventory_find(gpu_inventory, "1")->parent = g_strdup("GPU-1");
    assert_contains(ask(gpu_inventory, taken, &TWO_CARDS, "80", ALLOCATION_NEVER), "MIG instance");
}

TEST(a_benchmark_takes_only_a_card_that_runs_the_labels_machine_code)
{
    static const struct {
        const char *sm, *code, *ptx;
        gboolean native;
    } CASES[] = {{"90", "90", "", TRUE},  {"80+90", "80 90", "", TRUE}, {"90", "", "", TRUE},
                 {"90", "", "90", FALSE}, {"80", "80", "80", FALSE},    {"80", "80 90", "", FALSE},
                 {"80", "", "", FALSE}};
    g_autoptr(GpuInventory) gpu_inventory = inventory_of((int[]){90, 0});
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GpuRequirements) requirements =
            requirements_for(&ONE_CARD, "12.9", CASES[i].sm, CASES[i].code, CASES[i].ptx);
        requirements->native_only = TRUE;
        g_autofree char *refusal =
            gpu_compat_explain(requirements, gpu_inventory, gpu_inventory->cards->pdata[0]);
        assert_int_equal(refusal == NULL, CASES[i].native);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_runs_natively_through_ptx_or_not_at_all),
        cmocka_unit_test(a_card_has_the_memory_that_it_is_sold_with),
        cmocka_unit_test(a_cell_waits_for_a_native_card_and_leaves_the_others_to_later_cells),
        cmocka_unit_test(a_cell_that_needs_two_cards_is_not_overtaken),
        cmocka_unit_test(a_cell_that_another_program_blocks_keeps_no_card_idle),
        cmocka_unit_test(a_benchmark_takes_only_a_card_that_runs_the_labels_machine_code),
        cmocka_unit_test(mig_instances_do_not_add_up_to_several_cards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
