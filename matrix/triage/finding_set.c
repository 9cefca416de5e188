#include "matrix/triage/finding_set.h"

#include "matrix/model/each.h"
#include "matrix/triage/follow_on_errors.h"

/* The limit is for each rank, so that many minor findings cannot crowd out a more serious one. */
#define MAX_FINDINGS 100
/* An unconfirmed environment error more than this many lines before the end is not why the log ended, even
 * if there is nothing else to blame. */
#define ENVIRONMENT_ERROR_MAX_LINES 200

struct FindingSet {
    GPtrArray *findings; /* those of RANK_SUSPECT and above, in the order of the log */
    gboolean last_is_unchecked;
    Finding *cascade_source; /* the error that later errors in this source file may follow from */
    Finding *latest;         /* the last diagnostic in this source file */
    Finding *clue;
    Finding *wrapper;   /* the first wrapper */
    Category suggested; /* suggested by the first wrapper that knows what kind of tool failed */
    gboolean has_stated_failure;
    gboolean in_heading; /* the last wrapper prints its tool's output */
    gint64 last_wrapper_line;
    gint64 given_up_at; /* the line of the first wrapper that no output follows, or 0 */
};

static void hold(Finding **slot, Finding *finding)
{
    g_clear_pointer(slot, finding_unref);
    *slot = finding ? finding_ref(finding) : NULL;
}

FindingSet *finding_set_new(void)
{
    FindingSet *set = g_new0(FindingSet, 1);
    set->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    set->suggested = CATEGORY_UNKNOWN;
    return set;
}

void finding_set_free(FindingSet *set)
{
    finding_set_end_unit(set);
    hold(&set->clue, NULL);
    hold(&set->wrapper, NULL);
    g_ptr_array_unref(set->findings);
    g_free(set);
}

/* Drops the last finding if it repeats an earlier one, or if there is no room for it. */
static void deduplicate_last(FindingSet *set)
{
    if (!set->last_is_unchecked)
        return;
    set->last_is_unchecked = FALSE;
    guint index = set->findings->len - 1, peers = 0;
    const Finding *last = set->findings->pdata[index];
    for (guint i = 0; i < index && peers < MAX_FINDINGS; i++) {
        Finding *earlier = set->findings->pdata[i];
        if (earlier->rank != last->rank || earlier->in_prose != last->in_prose)
            continue;
        peers++;
        if (finding_repeats(earlier, last)) {
            earlier->last_line = last->line;
            earlier->is_confirmed |= last->is_confirmed;
            peers = MAX_FINDINGS;
        }
    }
    if (peers == MAX_FINDINGS)
        g_ptr_array_remove_index(set->findings, index);
}

static const Finding *last_finding(const FindingSet *set)
{
    return set->findings->len ? set->findings->pdata[set->findings->len - 1] : NULL;
}

static gboolean is_environment_error(const Finding *finding)
{
    return !finding->is_diagnostic && finding->rank != RANK_DECISIVE &&
           (finding->category == CATEGORY_MISSING_DEPENDENCY || finding->category == CATEGORY_INFRASTRUCTURE);
}

static void add_wrapper(FindingSet *set, Finding *wrapper)
{
    EACH (Finding, finding, set->findings)
        finding->is_confirmed |=
            !is_environment_error(finding) || wrapper->line - finding->last_line <= ENVIRONMENT_ERROR_LINES;
    if (!set->wrapper)
        hold(&set->wrapper, wrapper);
    if (set->suggested == CATEGORY_UNKNOWN)
        set->suggested = wrapper->rule->suggests;
    /* A heading such as pip's takes several lines, and the tool's output is still to come. */
    gboolean is_heading =
        wrapper->rule->prints || (set->in_heading && wrapper->line == set->last_wrapper_line + 1);
    set->in_heading = wrapper->rule->prints;
    if (!set->given_up_at && !is_heading)
        set->given_up_at = wrapper->line;
    set->last_wrapper_line = wrapper->line;
    finding_set_end_unit(set);
}

/* A line of the log outweighs prose. Next, an error outweighs a warning. Last, a more specific clue
 * outweighs a vague one. */
static int weight(const Finding *clue)
{
    gboolean is_shaped = !clue->rule->vague;
    return 8 * !clue->in_prose + 4 * (is_shaped && !clue->is_warning) + 2 * is_shaped +
           finding_is_known(clue);
}

/* A later clue replaces the held clue, unless the held clue has more weight and is near (or the later clue
 * is prose), or the two are lines of one message. */
static void add_clue(FindingSet *set, Finding *clue)
{
    const Finding *held = set->clue;
    if (set->given_up_at)
        return;
    if (held && (clue->line - held->line <= CLUE_LINES || clue->in_prose) && weight(held) > weight(clue))
        return;
    if (held && weight(held) == weight(clue) && held->rule == clue->rule && clue->line - held->line == 1)
        return;
    hold(&set->clue, clue);
}

/* Whether an error came after the clue, and before the finding that is being added. */
static gboolean has_later_error(const FindingSet *set, const Finding *clue)
{
    const Finding *last = last_finding(set);
    return !clue->is_warning && last && last->last_line > clue->line;
}

static void promote(FindingSet *set, Finding *clue)
{
    clue->rank = RANK_SUSPECT;
    if (!finding_is_known(clue))
        clue->keyword_category = CATEGORY_TEST_FAILURE;
    deduplicate_last(set);
    g_ptr_array_add(set->findings, finding_ref(clue));
    set->last_is_unchecked = TRUE;
}

void finding_set_add(FindingSet *set, Finding *finding)
{
    if (finding->rank == RANK_WRAPPER) {
        add_wrapper(set, finding);
    } else if (finding->rank == RANK_CLUE) {
        add_clue(set, finding);
    } else if (!follows_program_exit(last_finding(set), finding) &&
               !follows_compile_error(set->cascade_source, set->latest, finding)) {
        if (set->clue && follows_clue(set->clue, finding) && !has_later_error(set, set->clue))
            promote(set, set->clue);
        deduplicate_last(set);
        finding->is_confirmed |=
            set->wrapper &&
            (finding->is_diagnostic || finding->line - set->last_wrapper_line <= ENVIRONMENT_ERROR_LINES);
        g_ptr_array_add(set->findings, finding_ref(finding));
        set->last_is_unchecked = TRUE;
        if (finding->is_diagnostic)
            hold(&set->latest, finding);
        if (finding->rule->cascade != CASCADE_NONE && !finding->in_prose)
            hold(&set->cascade_source, finding);
    }
}

void finding_set_add_fallback(FindingSet *set, Finding *finding)
{
    if (!set->clue || finding->line - set->clue->line > CLUE_LINES)
        add_clue(set, finding);
}

void finding_set_end_unit(FindingSet *set)
{
    hold(&set->cascade_source, NULL);
    hold(&set->latest, NULL);
}

void finding_set_open_quote(FindingSet *set)
{
    EACH (Finding, finding, set->findings)
        finding->in_prose |= !finding->is_confirmed && !finding->is_diagnostic;
    if (set->clue && !set->clue->is_confirmed)
        set->clue->in_prose = TRUE;
    finding_set_end_unit(set);
}

void finding_set_note_stated_failure(FindingSet *set)
{
    set->has_stated_failure = TRUE;
}

gboolean finding_set_has_stated_failure(const FindingSet *set)
{
    return set->has_stated_failure;
}

void finding_set_close_quote(FindingSet *set)
{
    Finding *clue = set->clue;
    if (clue && !clue->in_prose && !clue->is_warning && !clue->is_recoverable)
        set->has_stated_failure = clue->is_confirmed = TRUE;
    EACH (Finding, finding, set->findings)
        finding->is_confirmed |= set->has_stated_failure || !finding->is_recoverable;
}

void finding_set_drop_unconfirmed(FindingSet *set)
{
    deduplicate_last(set);
    finding_set_end_unit(set);
    for (guint i = set->findings->len; i-- > 0;)
        if (!((const Finding *)set->findings->pdata[i])->is_confirmed)
            g_ptr_array_remove_index(set->findings, i);
    if (set->wrapper || (set->clue && set->clue->is_confirmed))
        return;
    hold(&set->clue, NULL);
    set->has_stated_failure = FALSE;
}

void finding_set_drop_recovered(FindingSet *set, gint64 last_line)
{
    deduplicate_last(set);
    for (guint i = set->findings->len; i-- > 0;) {
        const Finding *finding = set->findings->pdata[i];
        if (finding->is_recoverable && !finding->is_confirmed && last_line - finding->last_line > 1)
            g_ptr_array_remove_index(set->findings, i);
    }
}

void finding_set_drop_since(FindingSet *set, gint64 line)
{
    EACH (Finding, finding, set->findings)
        finding->is_confirmed &= finding->line < line;
    if (set->wrapper && set->wrapper->line >= line) {
        hold(&set->wrapper, NULL);
        set->suggested = CATEGORY_UNKNOWN;
    }
    if (set->given_up_at >= line)
        set->given_up_at = 0;
    finding_set_drop_unconfirmed(set);
}

gboolean finding_set_has_wrapper(const FindingSet *set)
{
    return set->wrapper != NULL;
}

/* Only the findings with the highest priority are reported. */
typedef enum {
    PRIORITY_PROSE,
    PRIORITY_PROSE_CAUSE,
    PRIORITY_VAGUE,
    PRIORITY_UNKNOWN,
    PRIORITY_SUSPECT,
    PRIORITY_CAUSE,
} FindingPriority;

static FindingPriority priority_of(const Finding *finding)
{
    if (finding->in_prose)
        return finding->rank >= RANK_CAUSE ? PRIORITY_PROSE_CAUSE : PRIORITY_PROSE;
    if (finding->rank >= RANK_CAUSE)
        return PRIORITY_CAUSE;
    if (finding_is_known(finding))
        return PRIORITY_SUSPECT;
    return finding->rule->vague ? PRIORITY_VAGUE : PRIORITY_UNKNOWN;
}

/* If neither a rule nor keywords give an error a category, use the category of the tool that failed, or
 * else the one that the error's rule suggests. */
static void guess_category(const FindingSet *set, Finding *finding)
{
    if (finding_is_known(finding))
        return;
    gboolean by_tool = set->suggested != CATEGORY_UNKNOWN && !finding->rule->vague;
    finding->keyword_category = by_tool ? set->suggested : finding->rule->suggests;
}

GPtrArray *finding_set_finish(FindingSet *set, gboolean explained, gint64 last_line)
{
    deduplicate_last(set);
    gboolean any_confirmed = FALSE;
    EACH (const Finding, finding, set->findings)
        any_confirmed |= finding->is_confirmed && priority_of(finding) > PRIORITY_UNKNOWN;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FindingPriority highest = explained ? PRIORITY_CAUSE : PRIORITY_PROSE;
    /* If the log failed and has a specific clue, ignore findings in prose. */
    if (!explained && set->wrapper && set->clue && !set->clue->rule->vague)
        highest = PRIORITY_VAGUE;
    EACH (Finding, finding, set->findings) {
        gboolean is_past = any_confirmed || last_line - finding->last_line > ENVIRONMENT_ERROR_MAX_LINES;
        if (is_past && !finding->is_confirmed && is_environment_error(finding))
            continue;
        g_ptr_array_add(candidates, finding);
        highest = MAX(highest, priority_of(finding));
    }

    GPtrArray *reported = g_ptr_array_new();
    EACH (Finding, finding, candidates)
        if (priority_of(finding) == highest && (highest > PRIORITY_UNKNOWN || reported->len == 0))
            g_ptr_array_add(reported, finding);
    EACH (Finding, finding, reported)
        guess_category(set, finding);
    return reported;
}

gboolean finding_set_ends_in_error(const FindingSet *set, gint64 last_line)
{
    const Finding *clue = set->clue;
    if (!clue)
        return FALSE;
    if (set->has_stated_failure)
        return !clue->in_prose || !clue->rule->vague || finding_is_known(clue);
    return !clue->is_warning && !clue->is_recoverable && !clue->rule->vague &&
           last_line - clue->line <= ENDING_LINES;
}

const Finding *finding_set_fallback(FindingSet *set, gint64 last_line)
{
    Finding *clue = set->clue;
    const Finding *wrapper = set->wrapper;
    gint64 end = set->given_up_at ? set->given_up_at : last_line;
    if (!clue || (end - clue->line > CLUE_LINES && (wrapper || !set->has_stated_failure)))
        return wrapper;
    /* A wrapper that prints its tool's output afterwards is not explained by a vague clue before it. */
    if (wrapper && wrapper->rule->prints && clue->line < wrapper->line && clue->rule->vague)
        return wrapper;
    if (wrapper && !finding_is_known(clue)) {
        clue->category = wrapper->category;
        clue->kind = wrapper->kind;
    }
    guess_category(set, clue);
    return clue;
}
