#include "tests/unit/unit.h"

#include "matrix/history/default_branch.h"

/* The only two refs that have builds. Either may be NULL. */
typedef struct {
    const char *first, *without_ref;
} Built;

static gboolean has_build(gpointer context, const char *ref)
{
    const Built *built = context;
    return g_strcmp0(ref, built->first) == 0 || g_strcmp0(ref, built->without_ref) == 0;
}

static char *find_built_without_ref(gpointer built)
{
    return g_strdup(((Built *)built)->without_ref);
}

static char *find_first_built(gpointer built)
{
    return g_strdup(((Built *)built)->first);
}

static void assert_default(const char *configured, const char *head, Built built, const char *expected)
{
    g_autofree char *ref = default_branch_choose(
        &(DefaultBranchFacts){configured, head, has_build, find_built_without_ref, find_first_built, &built});
    assert_string_equal(ref ? ref : "none", expected);
}

static const Built BOTH = {"refs/heads/a", "refs/heads/b"};

TEST(an_admins_choice_holds_even_with_no_build)
{
    assert_default("next", "a", BOTH, "refs/heads/next");
}

TEST(the_remotes_head_counts_once_it_has_a_build)
{
    assert_default(NULL, "a", BOTH, "refs/heads/a");
    assert_default(NULL, "main", BOTH, "refs/heads/b");
}

TEST(without_either_the_builds_decide)
{
    assert_default(NULL, NULL, BOTH, "refs/heads/b");
    assert_default(NULL, NULL, (Built){.first = "refs/heads/a"}, "refs/heads/a");
    assert_default(NULL, "main", (Built){0}, "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_admins_choice_holds_even_with_no_build),
        cmocka_unit_test(the_remotes_head_counts_once_it_has_a_build),
        cmocka_unit_test(without_either_the_builds_decide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
