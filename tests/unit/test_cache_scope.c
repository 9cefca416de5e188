#include "tests/unit/unit.h"

#include "runners/job/cache/cache_scope.h"

#define MAIN "refs/heads/main"
#define FEATURE "refs/heads/feature"
#define PULL "refs/pull/7/head"
/* The tip merges `side`. */
#define ANCESTRY "tip old side\nold root\nside root\nroot\n"

static const ScopeGenerations GENERATIONS = {"1", "1", "1", "1"};

static const char *const REFS[] = {MAIN,
                                   FEATURE,
                                   PULL,
                                   "refs/heads/release",
                                   "refs/tags/main",
                                   "refs/main",
                                   "refs/heads/Main",
                                   "refs/heads/main-private",
                                   "refs/heads/main/../main",
                                   "refs/heads/default",
                                   "refs/heads/refs/heads/main",
                                   "refs/heads/refs/pull/7/head",
                                   NULL};

static char *describe_scope(const char *name)
{
    const char *suffix = g_str_has_suffix(name, "-private") ? "*" : "";
    for (const char *const *ref = REFS; *ref; ref++) {
        g_autofree char *prefix = cache_scope_prefix(*ref);
        if (g_str_has_prefix(name, prefix))
            return g_strconcat(*ref, suffix, NULL);
    }
    assert_true(cache_scope_is_default(name));
    return g_strconcat("default", suffix, NULL);
}

/* `expected` lists the scopes, with "writes" before the one that is written, and a star after a private one.
 */
static void assert_scopes(ScopeFacts facts, const char *expected)
{
    facts.project = "p";
    facts.generations = GENERATIONS;
    facts.default_branch = facts.default_branch ? facts.default_branch : "main";
    gboolean writes = FALSE;
    g_auto(GStrv) names = cache_scopes_choose(&facts, &writes);
    g_autoptr(GString) text = g_string_new(writes ? "writes" : "");
    for (GStrv name = names; *name; name++) {
        g_autofree char *scope = describe_scope(*name);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", scope);
    }
    assert_string_equal(text->str, expected);
}

TEST(a_branch_writes_its_own_scope_and_reads_the_default_one)
{
    assert_scopes((ScopeFacts){.ref = MAIN}, "writes default");
    assert_scopes((ScopeFacts){.ref = MAIN, .base = "feature"}, "writes default");
    assert_scopes((ScopeFacts){.ref = FEATURE, .base = "release"}, "writes " FEATURE " default");
    assert_scopes((ScopeFacts){.ref = MAIN, .default_branch = "trunk"}, "writes " MAIN " default");
    assert_scopes((ScopeFacts){.ref = "refs/heads/refs/pull/7/head", .base = "release"},
                  "writes refs/heads/refs/pull/7/head default");
    assert_scopes((ScopeFacts){.interactive = TRUE, .ref = FEATURE}, "writes default");
}

TEST(tags_and_bare_commits_only_read)
{
    assert_scopes((ScopeFacts){.ref = "refs/tags/main"}, "default");
    assert_scopes((ScopeFacts){.commit = "tip", .base = "feature"}, "default");
}

TEST(a_commit_that_an_order_names_must_be_the_refs)
{
    ScopeFacts facts = {.ref = MAIN, .commit = "old", .commit_was_given = TRUE, .pull_request_event = TRUE};
    assert_scopes(facts, "default");
    facts.ref_ancestry = ANCESTRY;
    assert_scopes(facts, "writes default");
    facts.commit = "root";
    assert_scopes(facts, "writes default");
    facts.commit = "side";
    assert_scopes(facts, "default");
    facts.ref = FEATURE;
    assert_scopes(facts, "writes " FEATURE " default");
    assert_scopes((ScopeFacts){.ref = PULL, .commit = "old", .commit_was_given = TRUE}, "default");
}

TEST(a_pull_request_reads_its_head_and_base_and_a_fork_only_the_public_part_of_its_base)
{
    ScopeFacts facts = {.ref = PULL,
                        .head = "feature",
                        .base = "release",
                        .commit_was_given = TRUE,
                        .pull_request_event = TRUE};
    assert_scopes(facts, "writes " PULL " " FEATURE " refs/heads/release default");
    facts.base = "main";
    facts.private_inputs = TRUE;
    assert_scopes(facts, "writes " PULL "* " PULL " " FEATURE "* " FEATURE " default* default");
    facts.base = "release";
    facts.untrusted = TRUE;
    assert_scopes(facts, "refs/heads/release default");
}

TEST(a_branch_without_a_generation_has_no_public_scope)
{
    ScopeFacts facts = {.project = "p", .default_branch = "main", .ref = MAIN};
    gboolean writes = TRUE;
    g_auto(GStrv) names = cache_scopes_choose(&facts, &writes);
    assert_false(writes);
    assert_null(names[0]);
}

static ScopeFacts random_facts(GRand *random)
{
    const char *const branches[] = {"main", "feature", "Main", "refs/heads/main", NULL};
    return (ScopeFacts){
        .project = g_rand_boolean(random) ? "p" : "q",
        .default_branch = branches[g_rand_int_range(random, 0, G_N_ELEMENTS(branches))],
        .base = branches[g_rand_int_range(random, 0, G_N_ELEMENTS(branches))],
        .head = branches[g_rand_int_range(random, 0, G_N_ELEMENTS(branches))],
        .generations = GENERATIONS,
        .ref = REFS[g_rand_int_range(random, 0, G_N_ELEMENTS(REFS))],
        .commit = "old",
        .commit_was_given = g_rand_boolean(random),
        .ref_ancestry = g_rand_boolean(random) ? ANCESTRY : NULL,
        .pull_request_event = g_rand_boolean(random),
        .untrusted = g_rand_int_range(random, 0, 4) == 0,
        .private_inputs = g_rand_boolean(random),
    };
}

static gboolean is_of_branch(const ScopeFacts *facts, const char *branch)
{
    g_autofree char *ref = branch ? g_strconcat("refs/heads/", branch, NULL) : NULL;
    return ref && g_strcmp0(facts->ref, ref) == 0;
}

TEST(whatever_one_build_reads_of_another_it_may_trust_and_see)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int shared = 0;
    for (int i = 0; i < 20000; i++) {
        ScopeFacts writer = random_facts(random), reader = random_facts(random);
        gboolean writes = FALSE, unused = FALSE;
        g_auto(GStrv) written = cache_scopes_choose(&writer, &writes);
        g_auto(GStrv) read = cache_scopes_choose(&reader, &unused);
        if (!writes || !g_strv_contains((const char *const *)read, written[0]))
            continue;
        shared++;
        assert_false(writer.untrusted);
        assert_string_equal(writer.project, reader.project);
        assert_false(reader.untrusted && writer.private_inputs);
        if (is_of_branch(&reader, reader.default_branch))
            assert_true(is_of_branch(&writer, reader.default_branch) &&
                        is_of_branch(&writer, writer.default_branch));
        assert_true(g_strcmp0(writer.ref, reader.ref) == 0 || is_of_branch(&writer, reader.default_branch) ||
                    is_of_branch(&writer, reader.base) ||
                    (!reader.untrusted && is_of_branch(&writer, reader.head)));
    }
    assert_true(shared > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_writes_its_own_scope_and_reads_the_default_one),
        cmocka_unit_test(tags_and_bare_commits_only_read),
        cmocka_unit_test(a_commit_that_an_order_names_must_be_the_refs),
        cmocka_unit_test(a_pull_request_reads_its_head_and_base_and_a_fork_only_the_public_part_of_its_base),
        cmocka_unit_test(a_branch_without_a_generation_has_no_public_scope),
        cmocka_unit_test(whatever_one_build_reads_of_another_it_may_trust_and_see),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
