#include "matrix/triage/triage_private.h"

/* How many lines of a command's output come before make says that it ignores the failure. */
#define NEARBY_LINES 10

static char *test_name(const Matcher *matcher)
{
    g_autofree char *node = matcher_group(matcher, "node");
    if (!node)
        return matcher_group(matcher, "test");
    /* pytest writes Class::test in its summary, and Class.test above the failure. */
    GString *name = g_string_new(node);
    g_string_replace(name, "::", ".", 1);
    return g_string_free(name, FALSE);
}

static void drop_allowed_failure(Triage *triage, Since since, gint64 line)
{
    const gint64 starts[] = {[SINCE_NEARBY] = line - NEARBY_LINES,
                             [SINCE_COMMAND] = triage->command_line,
                             [SINCE_MARK] = triage->mark_line ? triage->mark_line : line,
                             [SINCE_START] = 0};
    if (since == SINCE_MARK)
        triage->mark_line = 0;
    finding_set_drop_since(triage->finding_set, starts[since]);
    test_tracker_drop_since(triage->test_tracker, starts[since]);
}

static void fail_test(Triage *triage, const Rule *rule, const char *name, const ParsedLine *parsed)
{
    g_autoptr(Finding) result = emit_new_finding(triage, rule, parsed);
    finding_take_groups(result, triage->matcher);
    g_autofree char *source = matcher_group(triage->matcher, "source");
    if (source)
        test_tracker_enter_by_source(triage->test_tracker, name, source);
    else if (rule->once)
        test_tracker_enter_section(triage->test_tracker, name);
    if (source && !result->file)
        result->file = g_steal_pointer(&source);
    test_tracker_fail(triage->test_tracker, name, rule->program);
    keyword_category_find(triage, result, parsed);
    emit_finding(triage, result, parsed);
}

gboolean log_marker_apply(Triage *triage, const Rule *rule, const ParsedLine *parsed)
{
    if (rule->action == ACTION_IGNORE)
        return FALSE;
    if (rule->action == ACTION_COMPLAIN) {
        finding_set_note_stated_failure(triage->finding_set);
        return TRUE;
    }
    g_autofree char *name = test_name(triage->matcher);
    /* A marker ends the last finding, so later lines cannot add to it. The compiler's count of errors is
     * an exception, because make reports the failure after that count. */
    if (rule->action != ACTION_END_UNIT)
        g_clear_pointer(&triage->last, finding_unref);

    switch (rule->action) {
    case ACTION_START_TEST:
        test_tracker_start(triage->test_tracker, name, rule->program,
                           matcher_integer(triage->matcher, "tag", -1));
        return FALSE;
    case ACTION_PASS_TEST:
        test_tracker_pass(triage->test_tracker, name, rule->program);
        return FALSE;
    case ACTION_FAIL_TEST:
        fail_test(triage, rule, name, parsed);
        return TRUE;
    case ACTION_END_TEST:
        test_tracker_end(triage->test_tracker, rule->program);
        return TRUE;
    case ACTION_PLACE_TEST: {
        g_autofree char *source = matcher_group(triage->matcher, "source");
        test_tracker_guess_source(triage->test_tracker, source);
        return FALSE;
    }
    case ACTION_END_UNIT:
        finding_set_end_unit(triage->finding_set);
        return FALSE;
    case ACTION_MOVE_ON:
        if (test_tracker_drop_unfailed(triage->test_tracker))
            finding_set_drop_unconfirmed(triage->finding_set);
        return FALSE;
    case ACTION_FORGIVE:
        drop_allowed_failure(triage, rule->since, parsed->line->number);
        return FALSE;
    default:
        return FALSE;
    }
}
