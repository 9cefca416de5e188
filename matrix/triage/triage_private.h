/* Declares the state and functions that the files of matrix/triage share while they read one log. */
#pragma once

#include "matrix/triage/finding_set.h"
#include "matrix/triage/parsed_line.h"
#include "matrix/triage/test_tracker.h"

/* The context that a line opened for the next line; see `opens` and `after` in Rule. */
typedef struct {
    const char *name; /* or NULL */
    gsize indent;
} LineContext;

typedef struct {
    guint64 fences; /* how many of Markdown's ``` have passed */
} PastedText;

struct Triage {
    const BuiltinRules *builtin;
    const TriageRules *project; /* or NULL */
    const Axes *axes;           /* or NULL */
    LineSplitter splitter;
    Matcher *matcher;
    FindingSet *finding_set;
    TestTracker *test_tracker;
    PastedText *pasted; /* NULL for a step's output, which has no Markdown or prose */

    LineContext opened;
    const char *section; /* or NULL */
    gint64 mark_line;    /* or 0 */
    gint64 command_line; /* the line of the last command that the shell traced */
    Finding *last; /* the last finding of RANK_SUSPECT or above, which later lines may add to; or NULL */
    char *unit;    /* the object file whose output this is, or NULL */
};

/* The functions that take a rule expect the matcher to hold its match. */

/* log_markers.c: applies a marker, a line such as the start or end of a test, to the finding set and the
 * test tracker. Returns whether the line may also be a failure. */
gboolean log_marker_apply(Triage *triage, const Rule *rule, const ParsedLine *parsed);

/* pasted_text.c: tells the logs that a bug report quotes from the prose around them. These do nothing, or
 * return FALSE, unless the triage is of pasted text. */
void pasted_text_note_fence(Triage *triage, const Line *line);
/* By the line's own words. */
gboolean pasted_text_reads_as_prose(Triage *triage, const ParsedLine *parsed);
/* Whether a quoted log has ended, and no other has started. */
gboolean pasted_text_is_after_quote(const Triage *triage);
void pasted_text_finish(Triage *triage);

/* keyword_category.c: finds a finding's category from its keywords. The second function continues with
 * each further line of the last finding's message. */
void keyword_category_find(Triage *triage, Finding *finding, const ParsedLine *parsed);
void keyword_category_read_on(Triage *triage, const ParsedLine *parsed);

/* emit_finding.c: turns matches into findings, and adds them to the current test or else to the finding
 * set. */
void emit_match(Triage *triage, const Rule *rule, const ParsedLine *parsed, const Line *previous);
void emit_project_match(Triage *triage, const Rule *rule, const ParsedLine *parsed);
/* Only makes the finding. The caller passes it to emit_finding. */
Finding *emit_new_finding(const Triage *triage, const Rule *rule, const ParsedLine *parsed);
void emit_finding(Triage *triage, Finding *finding, const ParsedLine *parsed);
/* A finding for a line that no rule knows. */
Finding *emit_new_fallback(Triage *triage, const Line *line);
gboolean emit_can_amend(const Triage *triage, const Rule *rule, const Line *line);
/* Whether the line may hold figures of the last finding. */
gboolean emit_wants_tolerance(const Triage *triage, const Line *line);
