/* What lists of kernels cost in the database. */
#include "daemon/store/kernels.h"
#include "daemon/store/logs.h"
#include "daemon/store/projects.h"
#include "daemon/store/rows.h"
#include "matrix/model/each.h"
#include "tests/unit/store_support.h"
#include "tests/unit/unit.h"

#define CELLS 4
#define KERNELS 20000

static int begin(void **state)
{
    return temporary_store_open(state, CELLS);
}

/* `changes` of the kernels, spread over the list, have another name. */
static KernelList *list_new(int count, int changes)
{
    KernelList *list = kernel_list_new();
    for (int i = 0; i < count; i++) {
        guint32 noise = (guint32)i * 2654435761U;
        g_autoptr(json_t) json = json_pack(
            "{so ss ss}", "name",
            json_sprintf(
                "solver::detail::gemm<%05d, solver::Tile<%u, %u>, solver::Layout%x>(float const*, %s)", i,
                noise % 256, noise % 97, noise, changes && i % (count / changes) == 1 ? "long" : "int"),
            "source", "src/gemm.cu", "sm", "90");
        kernel_list_add_stored(list, json)->launches = i % 3 - 1;
    }
    return list;
}

static gint64 ask(Store *store, const char *sql)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    return sql_number(transaction, sql_query(transaction, sql, ""));
}

/* Returns how many bytes the database grew by. */
static gint64 save(Store *store, gint64 cell, const KernelList *list)
{
    const char *size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    gint64 before = ask(store, size);
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(EncodedKernels) encoded = kernels_encode(list);
    kernels_save(transaction, cell, encoded);
    assert_true(transaction_finish(transaction, NULL));
    return ask(store, size) - before;
}

static void assert_stored(Store *store, gint64 cell, const KernelList *expected)
{
    g_autoptr(KernelList) list = store_find_kernels(store, cell, NULL);
    assert_int_equal(list->kernels->len, expected->kernels->len);
    for (guint i = 0; i < list->kernels->len; i++) {
        const Kernel *kernel = list->kernels->pdata[i], *original = expected->kernels->pdata[i];
        assert_string_equal(kernel->name, original->name);
        assert_int_equal(kernel->launches, original->launches);
    }
}

static void a_list_costs_only_what_differs(void **state)
{
    g_autoptr(KernelList) before = list_new(KERNELS, 0), after = list_new(KERNELS, 10);
    save(*state, 1, before);
    assert_int_equal(save(*state, 2, before), 0);
    /* 50 such cells stay under 1 MiB. */
    assert_in_range(save(*state, 3, after), 0, (1 << 20) / 50);
    assert_stored(*state, 3, after);
}

static void what_no_cell_uses_any_more_is_removed(void **state)
{
    g_autoptr(KernelList) before = list_new(200, 0), after = list_new(200, 2), none = kernel_list_new();
    save(*state, 1, before);
    save(*state, 2, before);
    save(*state, 3, before);
    save(*state, 3, after);
    assert_true(store_expire_log(*state, 1, NULL));
    assert_stored(*state, 1, none);
    assert_stored(*state, 2, before);
    assert_true(store_expire_log(*state, 2, NULL));
    assert_stored(*state, 3, after);
    assert_true(store_expire_log(*state, 3, NULL));
    assert_int_equal(ask(*state, "SELECT (SELECT count(*) FROM kernel_chunks) + count(*) FROM kernel_lists"),
                     0);
}

static void only_what_differs_is_read_for_a_comparison(void **state)
{
    g_autoptr(KernelList) before = list_new(2000, 0), after = list_new(2000, 2);
    save(*state, 1, before);
    save(*state, 2, after);
    g_autoptr(Transaction) transaction = transaction_read(*state);
    KernelSource source = kernels_source(transaction);
    const Cell base = {.id = 1}, head = {.id = 2}, expired = {.id = 3, .outcome.kernel_counts.built = 1};
    g_autoptr(KernelList) of_base = kernel_list_new(), of_head = kernel_list_new();
    assert_true(source.read_differing(source.context, &base, &head, "", of_base, of_head));
    int changed = 0;
    EACH (const Kernel, kernel, of_head->kernels)
        changed += strstr(kernel->name, "long") != NULL;
    assert_int_equal(changed, 2);
    assert_int_equal(of_base->kernels->len, of_head->kernels->len);
    assert_in_range(of_head->kernels->len, 2, 100);
    assert_false(source.read_differing(source.context, &base, &expired, "", of_base, of_head));
}

static void each_kernel_is_found_by_its_name(void **state)
{
    g_autoptr(KernelList) list = list_new(100, 0);
    /* One name whose entries fill several chunks. */
    g_autoptr(json_t) repeated = json_pack("{ss ss ss}", "name", "zero()", "source", "a.cu", "sm", "90");
    for (int i = 0; i < 200; i++)
        kernel_list_add_stored(list, repeated);
    save(*state, 1, list);
    for (guint i = 0; i <= 100; i++) {
        const Kernel *kernel = list->kernels->pdata[i];
        g_autoptr(KernelList) found = store_find_kernels_named(*state, 1, kernel->name, NULL);
        assert_int_equal(found->kernels->len, i < 100 ? 1 : 200);
    }
    g_autoptr(KernelList) none = store_find_kernels_named(*state, 1, "solver", NULL);
    assert_int_equal(none->kernels->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_list_costs_only_what_differs, begin, temporary_store_remove),
        cmocka_unit_test_setup_teardown(what_no_cell_uses_any_more_is_removed, begin, temporary_store_remove),
        cmocka_unit_test_setup_teardown(only_what_differs_is_read_for_a_comparison, begin,
                                        temporary_store_remove),
        cmocka_unit_test_setup_teardown(each_kernel_is_found_by_its_name, begin, temporary_store_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
