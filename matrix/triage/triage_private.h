/* What the parts of the triage share while they read one log. */
#pragma once

#include "matrix/triage/finding_set.h"
#include "matrix/triage/parsed_line.h"
#include "matrix/triage/test_tracker.h"

/* What a line opened for the next. */
typedef struct {
    const char *name; /* or NULL */
    gsize indent;
} LineContext;

struct Triage {
    const BuiltinRules *builtin;
    const TriageRules *project; /* or NULL */
    const Axes *axes;           /* or NULL */
    LineSplitter splitter;
    Matcher *matcher;
    FindingSet *finding_set;
    TestTracker *test_tracker;

    LineContext opened;
    const char *section; /* or NULL */
    gint64 mark_line;    /* or 0 */
    gint64 command_line; /* of the last command that the shell traced */
    guint64 fences;      /* how many of Markdown's ``` have passed */
    Finding *last;       /* the last suspect or better, which later lines may add to; or NULL */
    char *unit;          /* the object file whose output this is, or NULL */
};

/* The functions that take a rule expect the matcher to hold its match. */

/* landmarks.c: moves the ledger and the roster on. Returns whether the line may also be a failure. */
gboolean log_marker_apply(Triage *triage, const Rule *rule, const ParsedLine *parsed);

/* Notes where a bug report starts or stops quoting its log. */
void log_marker_note_fence(Triage *triage, const Line *line);

/* topic.c: judges a finding by its words, and then by each further line of the last finding's message. */
void keyword_category_find(Triage *triage, Finding *finding, const ParsedLine *parsed);
void keyword_category_read_on(Triage *triage, const ParsedLine *parsed);

/* report.c: turns matches into findings, and files them with the test that is speaking or the ledger. */
void emit_match(Triage *triage, const Rule *rule, const ParsedLine *parsed, const Line *previous);
void emit_project_match(Triage *triage, const Rule *rule, const ParsedLine *parsed);
/* The finding is the caller's to file. */
Finding *emit_new_finding(const Triage *triage, const Rule *rule, const ParsedLine *parsed);
void emit_finding(Triage *triage, Finding *finding, const ParsedLine *parsed);
/* A finding for a line that no rule knows. */
Finding *emit_new_fallback(Triage *triage, const Line *line);
gboolean emit_can_amend(const Triage *triage, const Rule *rule, const Line *line);
/* Whether the line may hold figures of the last finding. */
gboolean emit_wants_tolerance(const Triage *triage, const Line *line);
