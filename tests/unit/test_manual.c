/* What the manual says of the code's own tables, read from the top of the repository. */
#include "tests/unit/unit.h"

#include "daemon/config/config.h"
#include "matrix/recipe/toolkit_components.h"
#include "runners/system/fs.h"

#include <glib/gstdio.h>
#include <unistd.h>

static char *read_page(const char *path)
{
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static Config *load_configuration(const char *text)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("heddle-example-XXXXXX", &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    Config *config = config_load(path, NULL);
    g_remove(path);
    assert_non_null(config);
    return config;
}

TEST(the_retention_that_is_shown_is_the_default)
{
    g_autofree char *page = read_page("docs/operating.md");
    assert_contains(page, "```yaml\nretention:");
    g_auto(GStrv) example = g_strsplit(strstr(page, "retention:\n"), "```", 2);
    g_autoptr(Config) shown = load_configuration(example[0]), usual = load_configuration("{}");
    assert_memory_equal(&shown->retention, &usual->retention, sizeof(Retention));
}

TEST(every_component_is_listed)
{
    g_autofree char *page = read_page("docs/recipe.md");
    for (const Component *component = COMPONENTS; component->name; component++) {
        g_autofree char *quoted = g_strdup_printf("`%s`", component->name);
        assert_contains(page, quoted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_retention_that_is_shown_is_the_default),
        cmocka_unit_test(every_component_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
