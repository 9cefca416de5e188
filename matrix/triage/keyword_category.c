/* Gives a category to an error that no rule knows, from the keywords in its message. The rule files call
 * these keywords topics. */
#include "matrix/model/each.h"
#include "matrix/triage/signature.h"
#include "matrix/triage/triage_private.h"

#include <string.h>

/* How much of a message that runs over several lines is read. */
#define MAX_MESSAGE_BYTES 800

static Category category_of_words(Triage *triage, const char *words)
{
    EACH (const KeywordRule, keyword_category, triage->builtin->keyword_rules)
        if (matcher_find(triage->matcher, keyword_category->pattern, words, strlen(words)))
            return keyword_category->category;
    return CATEGORY_UNKNOWN;
}

static gboolean is_imprecise(Triage *triage, const Finding *finding, const ParsedLine *parsed)
{
    gboolean is_check = finding->category == CATEGORY_TEST_FAILURE ||
                        (finding->category == CATEGORY_UNKNOWN && finding->rank == RANK_CLUE);
    return is_check && parsed_line_matches(parsed, triage->builtin->imprecision, triage->matcher);
}

void keyword_category_find(Triage *triage, Finding *finding, const ParsedLine *parsed)
{
    if (finding->rank == RANK_WRAPPER)
        return;
    if (is_imprecise(triage, finding, parsed)) {
        finding->category = CATEGORY_NUMERICAL_TOLERANCE;
        finding->kind = CATEGORY_NAMES[CATEGORY_NUMERICAL_TOLERANCE];
        tolerance_read(&finding->tolerance, triage->matcher, parsed->body, parsed->length);
    }
    if (finding->category == CATEGORY_TEST_FAILURE && finding->rule->action == ACTION_REPORT) {
        Category keyword_category = category_of_words(triage, parsed->body);
        finding->keyword_category =
            category_is_about_card(keyword_category) ? keyword_category : CATEGORY_UNKNOWN;
    }
    if (finding->category != CATEGORY_UNKNOWN && !finding->rule->by_topic)
        return;
    finding->keyword_category = category_of_words(triage, parsed->body);
    if (finding->rule->opens && finding->keyword_category == CATEGORY_UNKNOWN) {
        finding->words = g_strdup(parsed->body);
        finding->only_leads_in = parsed_line_matches(parsed, triage->builtin->lead_in, triage->matcher);
    }
}

static void append(char **text, const char *more)
{
    g_autofree char *before = *text;
    *text = g_strconcat(before ? before : "", " ", more, NULL);
}

void keyword_category_read_on(Triage *triage, const ParsedLine *parsed)
{
    Finding *finding = triage->last;
    if (!finding || !finding->words || finding->keyword_category != CATEGORY_UNKNOWN ||
        strlen(finding->words) > MAX_MESSAGE_BYTES)
        return;
    gboolean said_nothing = !strchr(finding->words, ' ');
    append(&finding->words, parsed->body);
    finding->keyword_category = category_of_words(triage, finding->words);
    if (!finding->only_leads_in)
        return;
    g_autofree char *scrubbed = signature_scrub(parsed->body);
    append(&finding->subject, scrubbed);
    if (said_nothing || finding->keyword_category != CATEGORY_UNKNOWN) {
        g_free(finding->text);
        finding->text = line_excerpt(parsed->line, 0);
        finding->line = finding->last_line = parsed->line->number;
    }
}
