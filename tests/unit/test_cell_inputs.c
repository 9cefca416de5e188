#include "tests/unit/unit.h"

#include "matrix/history/flakiness.h"

#include <sqlite3.h>

static const char USUAL[] = "{'source': {'url': 'one', 'ref': 'main', 'commit': 'a'}, 'axes': {'sm': '80'}, "
                            "'recipe': 'make', 'lock': {'cuda': '12.9.1'}, 'environment': {'A': '1'}, "
                            "'host_tools': {'cmake': '3.25'}, 'sandbox': true}";

static json_t *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return json_loads(json, 0, NULL);
}

static CellInputs usual_but_for(const char *change)
{
    g_autoptr(json_t) manifest = parse(USUAL);
    g_autoptr(json_t) changed = parse(change);
    assert_int_equal(json_object_update_recursive(manifest, changed), 0);
    return cell_inputs_from_json(manifest);
}

TEST(the_hash_the_differences_and_the_trigger_agree_on_each_input)
{
    static const struct {
        const char *change, *input;
        gboolean hashed, of_machine;
    } CASES[] = {
        {"{'source': {'commit': 'b'}}", "commit", TRUE, FALSE},
        {"{'source': {'edits': 'e'}}", "edits", TRUE, FALSE},
        {"{'source': {'subdirectory': 'lib'}}", "subdirectory", TRUE, FALSE},
        {"{'source': {'submodules': [{'path': 'cub', 'commit': 'c'}]}}", "submodules.cub", FALSE, FALSE},
        {"{'axes': {'sm': '90'}}", "axes.sm", TRUE, FALSE},
        {"{'recipe': 'ninja'}", "recipe", TRUE, FALSE},
        {"{'lock': {'cuda': '12.9.2'}}", "lock.cuda", TRUE, TRUE},
        {"{'environment': {'A': '2'}}", "environment.A", FALSE, FALSE},
        {"{'host_tools': {'cmake': '3.28'}}", "host_tools.cmake", TRUE, TRUE},
        {"{'sandbox': false}", "sandbox", TRUE, TRUE},
        {"{'source': {'url': 'other', 'ref': 'next'}}", NULL, FALSE, FALSE},
    };
    g_auto(CellInputs) usual = usual_but_for("{}");
    g_autofree char *usual_hash = cell_inputs_hash(&usual, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(CellInputs) changed = usual_but_for(CASES[i].change);
        g_autofree char *hash = cell_inputs_hash(&changed, NULL);
        g_autoptr(GPtrArray) differences = cell_inputs_compare(&usual, &changed);
        assert_int_equal(!g_str_equal(hash, usual_hash), CASES[i].hashed);
        assert_int_equal(cell_inputs_machine_differs(differences), CASES[i].of_machine);
        assert_int_equal(differences->len, CASES[i].input != NULL);
        if (CASES[i].input)
            assert_string_equal(((InputDifference *)differences->pdata[0])->input, CASES[i].input);
    }
}

TEST(a_recipe_that_changes_only_for_other_cells_is_the_same_input)
{
    g_auto(CellInputs) first = usual_but_for("{'settings_hash': 'a'}");
    g_autofree char *first_hash = cell_inputs_hash(&first, NULL);
    for (int changed = 0; changed < 2; changed++) {
        g_auto(CellInputs) other = usual_but_for(changed ? "{'recipe': 'ninja', 'settings_hash': 'b'}"
                                                         : "{'recipe': 'ninja', 'settings_hash': 'a'}");
        g_autofree char *hash = cell_inputs_hash(&other, NULL);
        g_autoptr(GPtrArray) differences = cell_inputs_compare(&first, &other);
        assert_int_equal(!g_str_equal(hash, first_hash), changed);
        assert_int_equal(differences->len, changed);
    }
}

TEST(a_cards_driver_is_an_input_but_its_uuid_is_not)
{
    UsedCard cards[] = {
        {"GPU-1", "H100", "90", "580.1"}, {"GPU-2", "H100", "90", "580.1"}, {"GPU-1", "H100", "90", "590.1"}};
    g_auto(CellInputs) inputs = usual_but_for("{}");
    const GPtrArray first = {(gpointer[]){&cards[0]}, 1};
    g_autofree char *first_hash = cell_inputs_hash(&inputs, &first);
    for (int i = 1; i <= 2; i++) {
        const GPtrArray other = {(gpointer[]){&cards[i]}, 1};
        g_autofree char *hash = cell_inputs_hash(&inputs, &other);
        g_autoptr(GPtrArray) differences = input_differences_new();
        cell_inputs_compare_cards(&first, &other, differences);
        assert_int_equal(!g_str_equal(hash, first_hash), i == 2);
        assert_int_equal(cell_inputs_machine_differs(differences), i == 2);
    }
}

static int check_stored_hash(void *count, G_GNUC_UNUSED int columns, char **row, G_GNUC_UNUSED char **names)
{
    g_autoptr(json_t) manifest = json_loads(row[0], 0, NULL);
    g_auto(CellInputs) inputs = cell_inputs_from_json(manifest);
    g_autofree char *hash = flakiness_hash_inputs(&inputs, NULL);
    assert_string_equal(hash, row[1]);
    ++*(int *)count;
    return 0;
}

TEST(test_runs_that_a_release_stored_have_the_hash_that_they_would_get_now)
{
    g_autofree char *dump = NULL;
    assert_true(g_file_get_contents("tests/schemas/0.1.0.sql", &dump, NULL, NULL));
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, dump, NULL, NULL, NULL), SQLITE_OK);
    int count = 0;
    sqlite3_exec(database, "SELECT manifest, inputs FROM test_runs JOIN manifests USING (cell)",
                 check_stored_hash, &count, NULL);
    sqlite3_close(database);
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_the_differences_and_the_trigger_agree_on_each_input),
        cmocka_unit_test(a_recipe_that_changes_only_for_other_cells_is_the_same_input),
        cmocka_unit_test(a_cards_driver_is_an_input_but_its_uuid_is_not),
        cmocka_unit_test(test_runs_that_a_release_stored_have_the_hash_that_they_would_get_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
