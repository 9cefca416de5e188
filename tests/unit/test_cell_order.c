#include "matrix/plan/cell_order.h"
#include "tests/unit/unit.h"

static Cell *make_cell(int cuda, int compiler, int sm)
{
    g_autoptr(json_t) axes = json_pack("{so so so}", "cuda", json_sprintf("12.%d", cuda), "compiler",
                                       json_sprintf("gcc-%d", compiler), "sm", json_sprintf("%d", sm));
    return cell_new(axes_from_json(axes));
}

static void remember(Forecasts *forecasts, Cell *cell, CellState state, gint64 duration_ms, gint64 memory)
{
    g_ptr_array_set_size(cell->outcome.steps, 0);
    outcome_add_step(&cell->outcome, STEP_BUILD, STEP_PASSED)->duration_ms = duration_ms;
    cell->outcome.state = state;
    cell->outcome.peak_memory = memory;
    forecasts_learn(forecasts, cell);
}

TEST(every_value_comes_within_as_many_cells_as_the_longest_axis_has)
{
    g_autoptr(GHashTable) forecasts = forecasts_from_json(NULL);
    GQueue cells = G_QUEUE_INIT;
    for (int i = 0; i < 4 * 3 * 9; i++)
        g_queue_push_tail(&cells, make_cell(i / 27, i / 9 % 3, i % 9));
    cell_order_sort(&cells, forecasts);

    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < 9; i++)
        for (int axis = 0; axis < 3; axis++)
            g_hash_table_add(values, ((Cell *)g_queue_peek_nth(&cells, i))->axes->values->pdata[axis]);
    assert_int_equal(g_hash_table_size(values), 4 + 3 + 9);
    assert_int_equal(cells.length, 4 * 3 * 9);
    g_queue_clear_full(&cells, (GDestroyNotify)cell_free);
}

TEST(failed_cells_go_first_then_a_cover_then_the_longest)
{
    g_autoptr(GHashTable) forecasts = forecasts_from_json(NULL);
    static const int DURATIONS[] = {10, 20, 90, 5, 80, 70};
    Cell *cell[6];
    GQueue cells = G_QUEUE_INIT;
    for (int i = 0; i < 6; i++) {
        g_queue_push_tail(&cells, cell[i] = make_cell(i / 3, 0, i % 3));
        remember(forecasts, cell[i], i == 1 ? CELL_FAILED : CELL_PASSED, DURATIONS[i], 0);
    }
    g_autoptr(json_t) saved = forecasts_to_json(forecasts);
    g_autoptr(GHashTable) loaded = forecasts_from_json(saved);
    cell_order_sort(&cells, loaded);

    static const int EXPECTED[] = {1, 2, 4, 0, 5, 3};
    for (int i = 0; i < 6; i++)
        assert_ptr_equal(g_queue_peek_nth(&cells, i), cell[EXPECTED[i]]);
    g_queue_clear_full(&cells, (GDestroyNotify)cell_free);
}

TEST(a_cell_that_stops_early_keeps_its_memory_forecast)
{
    g_autoptr(GHashTable) forecasts = forecasts_from_json(NULL);
    g_autoptr(Cell) cell = make_cell(0, 0, 0);
    remember(forecasts, cell, CELL_PASSED, 1, 900);
    remember(forecasts, cell, CELL_FAILED, 1, 10);
    remember(forecasts, cell, CELL_CANCELLED, 1, 5);
    assert_int_equal(forecasts_find(forecasts, cell->axes).peak_memory, 900);
    remember(forecasts, cell, CELL_PASSED, 1, 300);
    assert_int_equal(forecasts_find(forecasts, cell->axes).peak_memory, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_comes_within_as_many_cells_as_the_longest_axis_has),
        cmocka_unit_test(failed_cells_go_first_then_a_cover_then_the_longest),
        cmocka_unit_test(a_cell_that_stops_early_keeps_its_memory_forecast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
