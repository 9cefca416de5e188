/* Runs each line through the rules. A line that holds none of the rules' literals costs only the
 * prefilter's pass. */
#include "matrix/model/each.h"
#include "matrix/triage/failure_list.h"
#include "matrix/triage/triage_private.h"

#include <string.h>

/* What the built-in rules need to know about the current line. */
typedef struct {
    ParsedLine *parsed;
    const Line *previous;
    PatternSet candidates;
    LineContext after;
} LineInput;

static gboolean is_in_context(const Triage *triage, const Rule *rule, const LineInput *input)
{
    return (rule->action != ACTION_COMPLAIN || triage->pasted) &&
           (!rule->after || !g_strcmp0(input->after.name, rule->after)) &&
           (!rule->indented || input->parsed->indent > input->after.indent) &&
           (!rule->within || !g_strcmp0(triage->section, rule->within)) &&
           (!rule_only_amends(rule) || emit_can_amend(triage, rule, input->parsed->line));
}

/* A bare "error:" may be a compiler's error without a source location. It is accepted as one if the rule
 * has a `kind` of its own. */
static gboolean is_from(const Rule *rule, const ParsedLine *parsed)
{
    return parsed->from &&
           (strstr(parsed->from, rule->from) || (rule->kind && g_str_equal(parsed->from, "other")));
}

static gboolean rule_matches(const Rule *rule, const ParsedLine *parsed, Matcher *matcher)
{
    if (!rule->from)
        return parsed_line_matches(parsed, rule->pattern, matcher);
    if (!is_from(rule, parsed))
        return FALSE;
    const char *file = parsed->file ? parsed->file : "";
    return (!rule->file || matcher_find(matcher, rule->file, file, strlen(file))) &&
           matcher_find(matcher, rule->pattern, parsed->message,
                        parsed->body + parsed->length - parsed->message);
}

static void open_contexts(Triage *triage, const Rule *rule, const LineInput *input)
{
    if (rule->opens)
        triage->opened =
            (LineContext){rule->opens, rule->indented ? input->after.indent : input->parsed->indent};
    if (rule->section)
        triage->section = g_str_equal(rule->section, "none") ? NULL : rule->section;
    if (rule->marks)
        triage->mark_line = input->parsed->line->number;
}

/* Returns the first built-in rule from `first` up to `end` that matches. The matcher then holds its match. */
static const Rule *find_rule(Triage *triage, const LineInput *input, guint first, guint end)
{
    const PatternSet *candidates = &input->candidates;
    for (guint i = pattern_set_next(candidates, first); i < end; i = pattern_set_next(candidates, i + 1)) {
        const Rule *rule = triage->builtin->rules->rules->pdata[i];
        if (is_in_context(triage, rule, input) && rule_matches(rule, input->parsed, triage->matcher)) {
            open_contexts(triage, rule, input);
            return rule;
        }
    }
    return NULL;
}

static void apply_built_in_rules(Triage *triage, const LineInput *input)
{
    const BuiltinRules *builtin = triage->builtin;
    ParsedLine *parsed = input->parsed;
    const Rule *marker = find_rule(triage, input, 0, builtin->marker_count);
    if (marker && !log_marker_apply(triage, marker, parsed))
        return;

    if (!marker && parsed_line_matches(parsed, builtin->noise, triage->matcher))
        return;
    parsed_line_parse_diagnostic(parsed, triage->matcher);
    if (parsed->file_line > 0)
        triage->opened = (LineContext){"excerpt", parsed->indent};
    /* A test's result line may also say why the test failed. That counts only if it is more specific than
     * the result itself. */
    gboolean is_test_result = marker && marker->action == ACTION_FAIL_TEST;
    if (!parsed->from || parsed->is_error) {
        const Rule *rule = find_rule(triage, input, builtin->marker_count, builtin->rules->rules->len);
        if (rule && rule->action == ACTION_READ_ON)
            keyword_category_read_on(triage, parsed);
        if (rule && rule->action == ACTION_REPORT &&
            !(is_test_result && (rule->rank < RANK_SUSPECT || rule->vague)))
            emit_match(triage, rule, parsed, input->previous);
    }
    if (is_test_result && !marker->prints)
        test_tracker_end(triage->test_tracker, marker->program);
}

/* People copy a pattern from the line as they see it, with or without its prefix and its curly quotes. */
static gboolean project_rule_matches(const Rule *rule, const ParsedLine *parsed, Matcher *matcher)
{
    const Line *line = parsed->line;
    return matcher_find(matcher, rule->pattern, line->text, line->length) ||
           matcher_find(matcher, rule->pattern, line->text + parsed->offset, line->length - parsed->offset) ||
           parsed_line_matches(parsed, rule->pattern, matcher);
}

static const Rule *find_project_rule(Triage *triage, Action action, const PatternSet *candidates,
                                     const ParsedLine *parsed)
{
    const GPtrArray *rules = triage->project->rules;
    for (guint i = pattern_set_next(candidates, 0); i < rules->len; i = pattern_set_next(candidates, i + 1)) {
        const Rule *rule = rules->pdata[i];
        if (rule->action == action && project_rule_matches(rule, parsed, triage->matcher))
            return rule;
    }
    return NULL;
}

gboolean triage_rules_ignore_line(const TriageRules *rules, const char *line)
{
    if (!rules)
        return FALSE;
    g_autoptr(Matcher) matcher = matcher_new();
    EACH (const Rule, rule, rules->rules)
        if (rule->action == ACTION_IGNORE && matcher_find(matcher, rule->pattern, line, strlen(line)))
            return TRUE;
    return FALSE;
}

/* Returns whether one of the project's rules or ignore-patterns matched the line. */
static gboolean apply_project_rules(Triage *triage, const PatternSet *candidates, const ParsedLine *parsed)
{
    if (find_project_rule(triage, ACTION_IGNORE, candidates, parsed))
        return TRUE;
    const Rule *rule = find_project_rule(triage, ACTION_REPORT, candidates, parsed);
    if (rule)
        emit_project_match(triage, rule, parsed);
    return rule != NULL;
}

/* Whether the line must be parsed although the prefilter found nothing in it: an earlier line opened a
 * context for it, it may hold tolerance figures, or it is a shell's "+ command", which is too short for
 * the prefilter. */
static gboolean needs_parsing(const Triage *triage, const Line *line)
{
    const char *plus = memchr(line->text, '+', line->length);
    return triage->opened.name || triage->section || emit_wants_tolerance(triage, line) ||
           (plus && plus[1] == ' ');
}

/* Whether the line is an ordinary warning. Its only effect would be to note that a source excerpt may
 * follow, so the rules can be skipped. */
static gboolean is_plain_warning(Triage *triage, const Line *line, const PatternSet *candidates)
{
    const BuiltinRules *builtin = triage->builtin;
    if (triage->section || (triage->opened.name && !g_str_equal(triage->opened.name, "excerpt")) ||
        !matcher_find(triage->matcher, builtin->plain_warning, line->text, line->length))
        return FALSE;
    PatternSet possible = pattern_set_intersect(builtin->context_free_markers, candidates);
    for (guint i = pattern_set_next(&possible, 0); i < builtin->marker_count;
         i = pattern_set_next(&possible, i + 1)) {
        const Rule *marker = builtin->rules->rules->pdata[i];
        if (matcher_find(triage->matcher, marker->pattern, line->text, line->length))
            return FALSE;
    }
    return !strstr(line->text, "rror") && !strstr(line->text, "RROR") && !strstr(line->text, "sorry, ") &&
           !emit_wants_tolerance(triage, line);
}

static void take_line(gpointer reader, const Line *line, const Line *previous)
{
    Triage *triage = reader;
    const TriageRules *project = triage->project;
    pasted_text_note_fence(triage, line);
    LineInput input = {.previous = previous, .after = triage->opened};
    PatternSet own;
    gboolean for_project = project && (prefilter_scan(project->prefilter, line->text, line->length, &own) ||
                                       project->needs_every_line);
    gboolean for_us =
        prefilter_scan(triage->builtin->rules->prefilter, line->text, line->length, &input.candidates);
    if (!for_project && !for_us && !needs_parsing(triage, line))
        return;

    if (!for_project && is_plain_warning(triage, line, &input.candidates)) {
        triage->opened = (LineContext){"excerpt", 0};
        return;
    }

    g_auto(ParsedLine) parsed;
    parsed_line_init(&parsed, line, triage->matcher);
    if (parsed.length == 0)
        return;
    input.parsed = &parsed;
    triage->opened.name = NULL;
    if (parsed.tag >= 0)
        test_tracker_follow_tag(triage->test_tracker, parsed.tag);
    if (!for_project || !apply_project_rules(triage, &own, &parsed))
        apply_built_in_rules(triage, &input);
    if (g_str_has_prefix(parsed.body, "+ "))
        triage->command_line = line->number;
    if (emit_wants_tolerance(triage, line))
        tolerance_read(&triage->last->tolerance, triage->matcher, parsed.body, parsed.length);
}

Triage *triage_new(const TriageRules *rules, const Axes *axes, gint64 first_line)
{
    Triage *triage = g_new0(Triage, 1);
    triage->builtin = builtin_rules_get();
    triage->project = rules && rules->rules->len > 0 ? rules : NULL;
    triage->axes = axes;
    triage->matcher = matcher_new();
    triage->finding_set = finding_set_new();
    triage->test_tracker = test_tracker_new();
    line_splitter_init(&triage->splitter, first_line, take_line, triage);
    return triage;
}

Triage *triage_new_for_pasted_text(const TriageRules *rules)
{
    Triage *triage = triage_new(rules, NULL, 1);
    triage->pasted = g_new0(PastedText, 1);
    return triage;
}

void triage_free(Triage *triage)
{
    if (!triage)
        return;
    matcher_free(triage->matcher);
    finding_set_free(triage->finding_set);
    test_tracker_free(triage->test_tracker);
    g_clear_pointer(&triage->last, finding_unref);
    g_free(triage->pasted);
    g_free(triage->unit);
    g_free(triage);
}

void triage_feed(Triage *triage, const char *data, gsize length)
{
    line_splitter_feed(&triage->splitter, data, length);
}

/* A log that never says that it failed may have ended well, despite earlier errors. */
static void drop_if_ended_well(Triage *triage, const Line *last)
{
    g_auto(ParsedLine) parsed;
    parsed_line_init(&parsed, last, triage->matcher);
    if (finding_set_has_stated_failure(triage->finding_set) || pasted_text_reads_as_prose(triage, &parsed))
        return;
    finding_set_drop_recovered(triage->finding_set, last->number);
    if (parsed_line_matches(&parsed, triage->builtin->finale, triage->matcher) &&
        test_tracker_drop_unfailed(triage->test_tracker))
        finding_set_drop_unconfirmed(triage->finding_set);
}

static GPtrArray *list_failures(Triage *triage, gboolean known_to_have_failed)
{
    const Line *last = line_splitter_finish(&triage->splitter);
    pasted_text_finish(triage);
    gboolean failed = known_to_have_failed || finding_set_has_wrapper(triage->finding_set);
    if (!failed)
        drop_if_ended_well(triage, last);
    GPtrArray *failures =
        failure_list_make(triage->finding_set, triage->test_tracker, triage->axes, failed, last->number);
    if (failures->len > 0 || !(failed || finding_set_ends_in_error(triage->finding_set, last->number)))
        return failures;

    const Finding *best = finding_set_fallback(triage->finding_set, last->number);
    g_autoptr(Finding) ending = emit_new_fallback(triage, last);
    g_ptr_array_add(failures, finding_to_failure(best ? best : ending, NULL, FALSE, triage->axes));
    return failures;
}

GPtrArray *triage_finish(Triage *triage, gboolean known_to_have_failed)
{
    GPtrArray *failures = list_failures(triage, known_to_have_failed);
    EACH (Failure, failure, failures)
        for (int symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
            failure->symptoms[symptom] |= matcher_find(triage->matcher, triage->builtin->symptoms[symptom],
                                                       failure->text, strlen(failure->text));
    return failures;
}
