#include "matrix/triage/signature.h"
#include "matrix/triage/triage_private.h"

/* For how many lines after a finding later lines may add to it. */
#define AMEND_LINES 30
#define TOLERANCE_LINES 12
#define TEST_RESULT_LINES 3

Finding *emit_new_finding(const Triage *triage, const Rule *rule, const ParsedLine *parsed)
{
    gsize offset = parsed->offset + matcher_start(triage->matcher);
    if (rule->from)
        offset += parsed->message - parsed->body;
    Finding *finding = finding_new(rule, parsed->line->number, line_excerpt(parsed->line, offset));
    finding->is_diagnostic = parsed->is_error && !g_str_equal(parsed->from, "other");
    finding->file = g_strdup(parsed->file);
    finding->file_line = parsed->file_line;
    return finding;
}

static Finding *whole_line(Triage *triage, const Rule *rule, const Line *line)
{
    g_auto(ParsedLine) parsed;
    parsed_line_init(&parsed, line, triage->matcher);
    Finding *finding = finding_new(rule, line->number, line_excerpt(line, 0));
    finding->subject = signature_scrub(parsed.body);
    keyword_category_find(triage, finding, &parsed);
    return finding;
}

Finding *emit_new_fallback(Triage *triage, const Line *line)
{
    static const Rule FALLBACK = {
        .category = CATEGORY_UNKNOWN, .suggests = CATEGORY_UNKNOWN, .rank = RANK_CLUE, .vague = TRUE};
    return whole_line(triage, &FALLBACK, line);
}

gboolean emit_wants_tolerance(const Triage *triage, const Line *line)
{
    return triage->last && triage->last->category == CATEGORY_NUMERICAL_TOLERANCE &&
           line->number - triage->last->line <= TOLERANCE_LINES;
}

void emit_finding(Triage *triage, Finding *finding, const ParsedLine *parsed)
{
    if (finding->rank >= RANK_SUSPECT) {
        if (!finding->file && parsed_line_matches(parsed, triage->builtin->place, triage->matcher))
            finding->file = matcher_group(triage->matcher, "file");
        if (!finding->file && finding->rule->per == PER_FILE)
            finding->file = g_strdup(triage->unit);
        /* One tolerance failure can take several lines, and their figures are combined. */
        if (finding->category == CATEGORY_NUMERICAL_TOLERANCE && emit_wants_tolerance(triage, parsed->line)) {
            if (finding->rule->vague)
                return;
            if (triage->last->rule->vague)
                finding->tolerance = triage->last->tolerance;
        }
        g_clear_pointer(&triage->last, finding_unref);
        triage->last = finding_ref(finding);
    }
    if (!test_tracker_add(triage->test_tracker, finding))
        finding_set_add(triage->finding_set, finding);
}

gboolean emit_can_amend(const Triage *triage, const Rule *rule, const Line *line)
{
    const Finding *last = triage->last;
    return rule->amends && last && !last->is_amended && line->number - last->line <= AMEND_LINES &&
           g_str_equal(last->kind, rule->amends);
}

/* A match counts for less if its line is a warning, or is prose that a person wrote about the log. */
static void note_wording(Triage *triage, Finding *finding, const ParsedLine *parsed)
{
    if (finding->is_diagnostic || finding->rank == RANK_WRAPPER || finding->rule->certain)
        return;
    finding->is_warning = parsed_line_matches(parsed, triage->builtin->hedge, triage->matcher);
    if (finding->is_warning)
        finding->rank = RANK_CLUE;
    finding->wants_card = parsed_line_matches(parsed, triage->builtin->wants_card, triage->matcher);
    finding->is_recoverable |=
        matcher_find(triage->matcher, triage->builtin->logged, parsed->line->text, parsed->offset + 2);
    finding->in_prose = pasted_text_is_after_quote(triage) || pasted_text_reads_as_prose(triage, parsed);
}

static gboolean breaks_its_limit(Triage *triage, Finding *finding, const ParsedLine *parsed)
{
    double observed = 0, limit = 0;
    tolerance_read(&finding->tolerance, triage->matcher, parsed->body, parsed->length);
    /* Written so that NaN breaks any limit. */
    return tolerance_get(&finding->tolerance, &observed, &limit) && !(observed <= limit);
}

static gboolean is_routine(Triage *triage, const Line *line)
{
    g_auto(ParsedLine) parsed;
    parsed_line_init(&parsed, line, triage->matcher);
    return parsed.length == 0 || parsed_line_matches(&parsed, triage->builtin->routine, triage->matcher);
}

static void note_wrapper(Triage *triage, const Finding *wrapper, const Line *previous)
{
    g_free(triage->unit);
    triage->unit = wrapper->rule->prints && wrapper->rule->per == PER_FILE ? g_strdup(wrapper->file) : NULL;
    /* The line just before a wrapper's error may be the only hint of what went wrong. */
    gboolean is_bare_test_result = wrapper->category == CATEGORY_TEST_FAILURE && !wrapper->subject;
    if (wrapper->rule->prints || is_bare_test_result || is_routine(triage, previous))
        return;
    g_autoptr(Finding) before = emit_new_fallback(triage, previous);
    finding_set_add_fallback(triage->finding_set, before);
}

/* Whether the finding is a line such as "FAILED", just after a line whose figures broke their limit. */
static gboolean confirms_measure(const Triage *triage, const Finding *finding)
{
    const Finding *last = triage->last;
    return last && last->rule->measured && last->rank == RANK_CLUE && finding->rank == RANK_SUSPECT &&
           finding->category == CATEGORY_TEST_FAILURE && finding->line - last->line <= TEST_RESULT_LINES;
}

void emit_match(Triage *triage, const Rule *rule, const ParsedLine *parsed, const Line *previous)
{
    g_autoptr(Finding) finding = emit_new_finding(triage, rule, parsed);
    finding_take_groups(finding, triage->matcher);
    if (rule->previous) {
        g_autoptr(Finding) blamed = whole_line(triage, rule, previous);
        blamed->file = g_steal_pointer(&finding->file);
        emit_finding(triage, blamed, parsed);
        return;
    }
    if (!finding->subject && rule->category == CATEGORY_NUMERICAL_TOLERANCE)
        finding->subject = signature_scrub(parsed->body);
    if (emit_can_amend(triage, rule, parsed->line)) {
        finding_amend(triage->last, rule, triage->matcher);
        if (rule_only_amends(rule))
            return;
        finding->rank = RANK_WRAPPER;
    }
    if (rule->measured && !breaks_its_limit(triage, finding, parsed))
        return;
    note_wording(triage, finding, parsed);
    keyword_category_find(triage, finding, parsed);
    if (finding->rank == RANK_WRAPPER)
        note_wrapper(triage, finding, previous);
    if (finding->rank == RANK_WRAPPER && finding->category == CATEGORY_UNKNOWN && !finding->subject &&
        !finding->file)
        finding->subject = signature_scrub(parsed->body);
    if (rule->measured) {
        g_clear_pointer(&triage->last, finding_unref);
        triage->last = finding_ref(finding);
    } else if (confirms_measure(triage, finding)) {
        finding_unref(finding);
        finding = g_steal_pointer(&triage->last);
        finding->rank = RANK_SUSPECT;
    }
    emit_finding(triage, finding, parsed);
}

void emit_project_match(Triage *triage, const Rule *rule, const ParsedLine *parsed)
{
    g_autoptr(Finding) finding = emit_new_finding(triage, rule, parsed);
    finding->kind = pattern_source(rule->pattern);
    finding->subject = matcher_groups(triage->matcher);
    emit_finding(triage, finding, parsed);
}
