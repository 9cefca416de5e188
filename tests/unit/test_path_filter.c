/* A recipe's `paths`: how they are read, and which files they admit. */
#include "tests/unit/unit.h"

#include "matrix/model/path_filter.h"
#include "matrix/recipe/recipe.h"

static Recipe *parse(const char *paths, GError **error)
{
    g_autofree char *text = g_strconcat("paths: ", paths, "\nbuild: make\n", NULL);
    return recipe_parse(RECIPE_FILE, text, strlen(text), error);
}

/* Both lists have spaces between. A name with a final slash is a folder or a submodule. */
static void assert_admits(const char *paths, const char *admitted, const char *others)
{
    g_autoptr(Recipe) recipe = parse(paths, NULL);
    assert_non_null(recipe);
    for (int expected = 0; expected < 2; expected++) {
        g_auto(GStrv) names = g_strsplit(expected ? admitted : others, " ", 0);
        for (GStrv name = names; *name; name++) {
            g_autofree char *folder =
                g_str_has_suffix(*name, "/") ? g_strndup(*name, strlen(*name) - 1) : NULL;
            if (expected != (folder ? path_filter_may_admit_in(recipe->paths, folder)
                                    : path_filter_admits_file(recipe->paths, *name)))
                fail_msg("%s %s %s", paths, expected ? "leaves out" : "admits", *name);
        }
    }
}

TEST(the_last_pattern_that_matches_decides)
{
    assert_admits("['**', '!docs/**']", "a.cu .x src/docs/a docs docs2/a src/",
                  "docs/a docs/a/b docs/ docs/a/");
    assert_admits("['**', '!docs/**', docs/*.cu]", "docs/a.cu docs/", "docs/a.md docs/a/b.cu docs/a/");
    assert_admits("[src, '!src', src]", "src/a", "b");
}

TEST(only_two_stars_cross_folders)
{
    assert_admits("'*.cu'", "a.cu .cu", "src/a.cu a.cuh src/");
    assert_admits("'**/*.cu'", "a.cu a/b/c.cu vendor/", "a.c");
    assert_admits("'**.cu'", "a.cu a/b/c.cu vendor/", "a.c");
    assert_admits("'src/**/k?.cu'", "src/k1.cu src/a/b/kä.cu src/a/", "src/k.cu src/k12.cu src/ak1.cu lib/");
}

TEST(a_folder_stands_for_its_files)
{
    assert_admits("[src, ./lib/, 'test*']", "src/a/b lib/a tests/a", "src2/a lib");
    assert_admits("[., '!docs', '!**/notes']", "a docs2", "docs docs/a a/notes/b docs/");
    assert_admits("['**', '!*', '!docs/*']", "src/a docs/a/b docs/ src/", "README docs/a");
}

TEST(a_submodule_counts_if_a_file_in_it_could)
{
    assert_admits("[third_party/cutlass/include/**]", "third_party/ third_party/cutlass/",
                  "third_party/cut/");
    assert_admits("['**', '!**/*.md']", "theme/ a.md/", "a.md theme/a.md");
}

TEST(a_mistake_gets_its_place_and_a_way_out)
{
    static const char *const CASES[][2] = {
        {"[]", ":1:8: this lists no path"},
        {"['!docs/**']",
         ":1:9: a pattern with ! takes files out of those before it; start the list with \"**\""},
        {"[src, '!']", "nothing after the !"},
        {"[src, '! docs']", "a space at one end"},
        {"[src, '!!docs']", "the only wildcards"},
        {"['*.{cu,h}']", "write one pattern for each choice"},
        {"['*.[ch]']", "write one pattern for each choice"},
        {"['***']", "three stars"},
        {"['src\\a']", "separate folders with /"},
        {"[/src]", "not inside the project"},
        {"[a/../../b]", "not inside the project"},
        {"[$SRC]", "not expanded"},
        {"[{ignore: docs}]", ":1:9: "},
        {"\n  - '**'\n  - !docs/**", "quote a value that starts with !"},
        {"['**', !docs/**]", "quote a value that starts with !"},
        {"\n  - **/*.cu", "quote a value that starts with *"},
        {"[src]\noverrides: [{where: {sm: 90}, paths: [a]}]\nmatrix: {sm: 90}", "the same for all cells"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        if (parse(CASES[i][0], &error))
            fail_msg("accepted: %s", CASES[i][0]);
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(paths_are_no_input_of_a_cell)
{
    g_autoptr(Recipe) one = parse("[a]", NULL), other = parse("[b]", NULL);
    g_autoptr(Axes) axes = axes_new();
    g_autoptr(Recipe) first = recipe_for_cell(one, axes), second = recipe_for_cell(other, axes);
    g_autofree char *left = recipe_settings_hash(first), *right = recipe_settings_hash(second);
    assert_string_equal(left, right);
}

TEST(many_stars_need_no_backtracking)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    while (pattern->len < 198)
        g_string_append(pattern, "**a");
    g_autofree char *path = g_strnfill(4000, 'a');
    path[3999] = 'b';
    assert_false(path_filter_admits_file((char *[]){pattern->str, NULL}, path));
}

typedef struct {
    const char *pattern, *regex;
} Name;

static const Name NAMES[] = {{"a", "a"},       {"b", "b"},      {"ab", "ab"}, {"*", "[^/]*"},
                             {"a*", "a[^/]*"}, {"?b", "[^/]b"}, {"**", NULL}, {"**b", ".*b"}};

/* Returns a pattern, and a regular expression that matches the same files. */
static char *random_pattern(GRand *random, gboolean negated, GRegex **regex)
{
    GString *pattern = g_string_new(negated ? "!" : "");
    g_autoptr(GString) expression = g_string_new("^");
    const Name *name = NAMES;
    for (int left = g_rand_int_range(random, 1, 4); left-- > 0;) {
        name = &NAMES[g_rand_int_range(random, 0, G_N_ELEMENTS(NAMES))];
        g_string_append_printf(pattern, "%s%s", name->pattern, left ? "/" : "");
        g_string_append(expression, name->regex ? name->regex : left ? "(.*/)?" : ".*");
        g_string_append(expression, name->regex && left ? "/" : "");
    }
    g_string_append(expression, negated && strpbrk(name->pattern, "*?") ? "$" : "(/.*)?$");
    *regex = g_regex_new(expression->str, 0, 0, NULL);
    return g_string_free(pattern, FALSE);
}

static void check_random_path(GRand *random, char **patterns, const GPtrArray *regexes)
{
    g_autoptr(GString) path = g_string_new(NULL);
    gboolean reached = TRUE, expected = FALSE;
    for (int left = g_rand_int_range(random, 1, 5); left-- > 0;) {
        if (path->len)
            reached &= path_filter_may_admit_in(patterns, path->str);
        g_string_append_printf(path, "%s%s", path->len ? "/" : "",
                               NAMES[g_rand_int_range(random, 0, 3)].pattern);
    }
    for (guint i = 0; i < regexes->len; i++)
        if (g_regex_match(regexes->pdata[i], path->str, 0, NULL))
            expected = patterns[i][0] != '!';
    if (path_filter_admits_file(patterns, path->str) != expected || (expected && !reached))
        fail_msg("%s with %s", path->str, g_strjoinv(" ", patterns));
}

TEST(random_patterns_agree_with_regular_expressions_and_hide_no_file_in_a_folder)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    for (int round = 0; round < 1000; round++) {
        int count = g_rand_int_range(random, 1, 5);
        g_auto(GStrv) patterns = g_new0(char *, count + 1);
        g_autoptr(GPtrArray) regexes = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
        for (int i = 0; i < count; i++) {
            GRegex *regex;
            patterns[i] = random_pattern(random, i > 0 && g_rand_boolean(random), &regex);
            g_ptr_array_add(regexes, regex);
        }
        for (int i = 0; i < 20; i++)
            check_random_path(random, patterns, regexes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_pattern_that_matches_decides),
        cmocka_unit_test(only_two_stars_cross_folders),
        cmocka_unit_test(a_folder_stands_for_its_files),
        cmocka_unit_test(a_submodule_counts_if_a_file_in_it_could),
        cmocka_unit_test(a_mistake_gets_its_place_and_a_way_out),
        cmocka_unit_test(paths_are_no_input_of_a_cell),
        cmocka_unit_test(many_stars_need_no_backtracking),
        cmocka_unit_test(random_patterns_agree_with_regular_expressions_and_hide_no_file_in_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
