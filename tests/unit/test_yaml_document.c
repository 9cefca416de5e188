#include "tests/unit/unit.h"

#include "matrix/model/suggest_name.h"
#include "matrix/yaml/fields.h"

static YamlDocument *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    YamlDocument *document = document_parse("f.yml", text, strlen(text), &error);
    if (!document)
        fail_msg("%s", error->message);
    return document;
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(document_parse("f.yml", text, strlen(text), &error));
    assert_int_equal(error->code, HEDDLE_ERROR_RECIPE);
    assert_contains(error->message, message);
}

TEST(values_stay_text_and_know_their_place)
{
    g_autoptr(YamlDocument) document =
        parse("\uFEFFa:\r\n  b: [12.10, no, 010]\r\nc: |\r\n  one\r\n  two\r\n");
    const YamlNode *list = node_get(node_get(document->root, "a"), "b");
    assert_string_equal(node_item(list, 0)->text, "12.10");
    assert_string_equal(node_item(list, 1)->text, "no");
    assert_string_equal(node_item(list, 2)->text, "010");
    assert_int_equal(node_item(list, 1)->line, 2);
    assert_int_equal(node_item(list, 1)->column, 14);
    assert_string_equal(node_get(document->root, "c")->text, "one\ntwo\n");
}

TEST(utf16_as_powershell_saves_it_is_read)
{
    static const char TEXT[] = "\xff\xfek\0:\0 \0\xe9\0\r\0\n\0";
    g_autoptr(YamlDocument) document = document_parse("f.yml", TEXT, sizeof TEXT - 1, NULL);
    assert_string_equal(node_get(document->root, "k")->text, "é");
}

TEST(own_keys_win_over_merged_ones_and_earlier_merges_over_later)
{
    g_autoptr(YamlDocument) document =
        parse("x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {a: 3, <<: [*x, *y]}\n");
    const YamlNode *merged = node_get(document->root, "z");
    assert_int_equal(merged->keys->len, 3);
    assert_string_equal(node_get(merged, "a")->text, "3");
    assert_string_equal(node_get(merged, "b")->text, "1");
    assert_string_equal(node_get(merged, "c")->text, "2");
}

TEST(markers_and_comments_alone_make_an_empty_document)
{
    g_autoptr(YamlDocument) empty = parse("# nothing\n---\n"), trailing = parse("---\na: 1\n---\n");
    assert_true(empty->root->blank);
    assert_non_null(node_get(trailing->root, "a"));
}

TEST(broken_yaml_gets_a_place_and_a_way_out)
{
    assert_refused("a: 1\nb: 2\n\"a\": 3\n", "f.yml:3:1: duplicate key \"a\", first given on line 1");
    assert_refused("a:\n\tb: 1\n", "f.yml:2:1: a tab indents this line");
    assert_refused("```yaml\na: 1\n```\n", "f.yml:1:1: this is a Markdown fence");
    assert_refused("a:\u00a01\nb: 2\n", "f.yml:1:1: this line holds a no-break space");
    assert_refused("a:\n\u00a0\u00a0b: 2\n", "f.yml:2:1: this line holds a no-break space");
    assert_refused("a: echo note: this\n", "f.yml:1:13: mapping values are not allowed");
    assert_refused("a: [1, 2\nb: 3\n", "from line 1; close the bracket");
    assert_refused("a: 1\nb: caf\xe9 au lait\n",
                   "f.yml:2:8: invalid trailing UTF-8 octet; save the file as UTF-8");
    assert_refused("a: \"x\\0y\"\n", "f.yml:1:4: a value cannot hold a NUL");
    assert_refused("a: 1\n---\nb: 2\n", "f.yml:3:1: a second YAML document");
    assert_refused("a: *b\n", "f.yml:1:4: no anchor &b");
    assert_refused("a: &a [*a]\n", "no anchor &a ends before this alias");
    assert_refused("a: {<<: text}\n", "<< merges mappings");
    assert_refused("a: {{b}}\n", "a key must be text");
}

TEST(a_negated_command_does_not_lose_its_negation)
{
    assert_refused("test: ! grep -q FAIL log\n", "f.yml:1:7: YAML reads \"!\" as a tag");
}

TEST(size_depth_and_expansion_are_capped)
{
    g_autofree char *comment = g_strnfill(DOCUMENT_MAX_BYTES + 1, '#'), *brackets = g_strnfill(200000, '[');
    assert_refused(comment, "larger than 256 KiB");
    g_autoptr(YamlDocument) largest = parse(comment + 1);
    assert_refused(brackets, "f.yml:1:17: nested more than 16 levels");

    g_autoptr(GString) wide = g_string_new("a0: &a0 lol\n"), deep = g_string_new("a0: &a0 lol\n");
    for (int i = 1; i < 20; i++) {
        g_string_append_printf(deep, "a%d: &a%d [*a%d]\n", i, i, i - 1);
        g_string_append_printf(wide, "a%d: &a%d [", i, i);
        for (int j = 0; j < 9; j++)
            g_string_append_printf(wide, "*a%d,", i - 1);
        g_string_append(wide, "]\n");
    }
    assert_refused(wide->str, "aliases expand this to more than 1024 KiB");
    assert_refused(deep->str, "nested more than 16 levels");
}

/* -1 if it is refused. */
static gint64 quantity(FieldReader *read, const char *text)
{
    g_autoptr(YamlDocument) document = parse(text);
    gint64 value = 0;
    return read(document->root, &value, NULL) ? value : -1;
}

TEST(sizes_and_times_need_a_unit_and_take_its_usual_spellings)
{
    assert_int_equal(quantity(read_size, "4G"), 4LL << 30);
    assert_int_equal(quantity(read_size, "1.5 GiB"), 1536 << 20);
    assert_int_equal(quantity(read_size, "512mb"), 512 << 20);
    assert_int_equal(quantity(read_duration, "1h 30min"), 5400);
    assert_int_equal(quantity(read_duration, "2 hours"), 7200);
    const char *const bad[] = {"30", "0s", "-1m", "1,5h", "1:30", "500ms", "999999999999999d", "1e9G", "4X"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_int_equal(quantity(read_size, bad[i]), -1);
        assert_int_equal(quantity(read_duration, bad[i]), -1);
    }
}

TEST(only_a_close_name_is_suggested)
{
    const char *const names[] = {"cuda", "compiler", "cpu", NULL};
    assert_string_equal(suggest_name_closest("complier", names), "compiler");
    assert_string_equal(suggest_name_closest("CUDA", names), "cuda");
    g_autofree char *advice = suggest_name("python", names);
    assert_string_equal(advice, "expected one of: cuda, compiler, cpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_stay_text_and_know_their_place),
        cmocka_unit_test(utf16_as_powershell_saves_it_is_read),
        cmocka_unit_test(own_keys_win_over_merged_ones_and_earlier_merges_over_later),
        cmocka_unit_test(markers_and_comments_alone_make_an_empty_document),
        cmocka_unit_test(broken_yaml_gets_a_place_and_a_way_out),
        cmocka_unit_test(a_negated_command_does_not_lose_its_negation),
        cmocka_unit_test(size_depth_and_expansion_are_capped),
        cmocka_unit_test(sizes_and_times_need_a_unit_and_take_its_usual_spellings),
        cmocka_unit_test(only_a_close_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
