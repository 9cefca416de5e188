#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "matrix/triage/regex_literals.h"
#include "matrix/triage/rules.h"

static void assert_compiles(Pattern *pattern)
{
    g_autoptr(GError) error = NULL;
    if (pattern && !pattern_check(pattern, &error))
        fail_msg("%s", error->message);
}

TEST(every_built_in_pattern_compiles)
{
    const BuiltinRules *builtin = builtin_rules_get();
    EACH (const Rule, rule, builtin->rules->rules) {
        assert_compiles(rule->pattern);
        assert_compiles(rule->file);
    }
    EACH (const DiagnosticFormat, format, builtin->formats)
        assert_compiles(format->pattern);
    EACH (const KeywordRule, topic, builtin->keyword_rules)
        assert_compiles(topic->pattern);
    EACH (Pattern, tolerance, builtin->tolerances)
        assert_compiles(tolerance);
    Pattern *others[] = {builtin->prefix,      builtin->severity, builtin->noise,   builtin->hedge,
                         builtin->prose,       builtin->place,    builtin->routine, builtin->finale,
                         builtin->imprecision, builtin->lead_in,  builtin->logged,  builtin->wants_card};
    for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
        assert_compiles(others[i]);
    for (int symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        assert_compiles(builtin->symptoms[symptom]);
}

TEST(a_boolean_key_has_the_value_that_is_written)
{
    static const struct {
        const char *key;
        gsize offset;
    } KEYS[] = {
        {"indented", offsetof(Rule, indented)}, {"marks", offsetof(Rule, marks)},
        {"program", offsetof(Rule, program)},   {"once", offsetof(Rule, once)},
        {"prints", offsetof(Rule, prints)},     {"certain", offsetof(Rule, certain)},
        {"vague", offsetof(Rule, vague)},       {"fleeting", offsetof(Rule, fleeting)},
        {"by-topic", offsetof(Rule, by_topic)}, {"previous", offsetof(Rule, previous)},
        {"measured", offsetof(Rule, measured)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        for (gboolean value = FALSE; value <= TRUE; value++) {
            g_autofree char *text = g_strdup_printf("%s: %s", KEYS[i].key, value ? "true" : "false");
            g_autoptr(YamlDocument) document = document_parse("rule.yml", text, strlen(text), NULL);
            g_autofree Rule *rule = builtin_rule_read(document->root, NULL);
            if (G_STRUCT_MEMBER(gboolean, rule, KEYS[i].offset) != value)
                fail_msg("\"%s\" is read as its opposite", text);
        }
}

/* A line with no literal is never looked at, so a rule without one would miss its lines. */
TEST(every_built_in_rule_has_a_literal_or_waits_for_another)
{
    int lacking = 0;
    EACH (const Rule, rule, builtin_rules_get()->rules->rules) {
        g_autoptr(GPtrArray) literals = regex_literals_required(pattern_source(rule->pattern));
        if (!literals && !rule->from && !rule->after && !rule->within &&
            !strstr(pattern_source(rule->pattern), "^\\+ ")) {
            print_error("no literal in %s\n", pattern_source(rule->pattern));
            lacking++;
        }
    }
    g_autoptr(GPtrArray) severities = regex_literals_required(pattern_source(builtin_rules_get()->severity));
    assert_non_null(severities);
    assert_int_equal(lacking, 0);
}

TEST(the_tables_and_categories_that_rules_name_exist)
{
    const BuiltinRules *builtin = builtin_rules_get();
    EACH (const Rule, rule, builtin->rules->rules) {
        if (!rule->lookup)
            continue;
        const YamlNode *table = node_get(builtin->cuda_facts, rule->lookup);
        assert_non_null(table);
        EACH (const YamlNode, entry, table->items) {
            const char *category = rule_text(entry, "category");
            assert_true(!category || g_strv_contains(CATEGORY_NAMES, category));
            assert_non_null(rule_text(entry, "hint"));
            assert_int_equal(node_get(entry, "names")->kind, NODE_LIST);
        }
    }
}

TEST(literals_are_those_that_every_match_must_hold)
{
    static const char *const CASES[][2] = {
        {"out of memory", "out of memory"},
        {"colou?r scheme", "r scheme"},
        {"first thing|second thing", "first thing|second thing"},
        {"first thing|x", NULL},
        {"a(?:long branch|other branch)b", "long branch|other branch"},
        {"(?:long branch)?tail", "tail"},
        {"(?!never here)(?<!nor here)some", "some"},
        {"(?<name>captured)[)|]\\d+", "captured"},
        {"file\\.cpp{0,2}", "file.cp"},
        {"ab+cd", NULL},
        {"(?i)Any Case", "Any Case"},
        {"(?x) s p a c e d", NULL},
        {"\\x41BCDEF", "BCDEF"},
        {"\\101BCDEF", NULL},
        {"long\\Q|\\Etext", NULL},
        {"[[:alpha:]]word", NULL},
        {"long(*ACCEPT)longer text", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) literals = regex_literals_required(CASES[i][0]);
        if (literals)
            g_ptr_array_add(literals, NULL);
        g_autofree char *joined = literals ? g_strjoinv("|", (char **)literals->pdata) : NULL;
        if (g_strcmp0(joined, CASES[i][1]) != 0)
            fail_msg("%s gives %s", CASES[i][0], joined ? joined : "none");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_pattern_compiles),
        cmocka_unit_test(a_boolean_key_has_the_value_that_is_written),
        cmocka_unit_test(every_built_in_rule_has_a_literal_or_waits_for_another),
        cmocka_unit_test(the_tables_and_categories_that_rules_name_exist),
        cmocka_unit_test(literals_are_those_that_every_match_must_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
