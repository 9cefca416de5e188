/* Defines a finding: a log line that may turn out to be a failure. Findings are reference counted. */
#pragma once

#include "matrix/triage/rules.h"
#include "matrix/triage/tolerance.h"

typedef struct {
    Category category;
    Category keyword_category; /* the category that its keywords suggest, or CATEGORY_UNKNOWN */
    Rank rank;
    const Rule *rule;
    const char *kind;
    char *subject; /* what the fault is about: a header, symbol, flag or message; or NULL */
    char *scope;   /* the class or namespace of the subject, or NULL */
    gint64 line;
    gint64 last_line; /* the line of its latest repeat */
    char *text;
    char *words; /* the text read so far of a message that may continue on later lines; or NULL */
    char *file;
    gint64 file_line;
    gboolean is_diagnostic;
    gboolean in_prose;       /* it is in the prose of a bug report, not in the quoted log */
    gboolean is_warning;     /* its own wording says that it is not fatal */
    gboolean is_recoverable; /* if more output follows, the program has recovered from it */
    gboolean only_leads_in;  /* it only introduces a message on the next lines */
    gboolean wants_card;     /* it may only follow from a warning about the card */
    gboolean is_amended;
    gboolean is_confirmed; /* a wrapper followed it, so the build did not get past it */
    Tolerance tolerance;
} Finding;

/* Takes ownership of the text. */
Finding *finding_new(const Rule *rule, gint64 line, char *text);
Finding *finding_ref(Finding *finding);
void finding_unref(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_unref)

/* Takes the subject, scope and file from the groups of the rule's match. */
void finding_take_groups(Finding *finding, const Matcher *matcher);
/* Adds the groups of a later line's match to the finding. If `rule` has a category, it becomes the
 * finding's rule. */
void finding_amend(Finding *finding, const Rule *rule, const Matcher *matcher);
/* Whether the finding's rule or its keywords give it a category. */
gboolean finding_is_known(const Finding *finding);
/* Whether the two findings would get the same signature outside a test. */
gboolean finding_repeats(const Finding *a, const Finding *b);

/* In a test's output, only keywords about the card are trusted. A missing file or server may be the test's
 * own bug. */
gboolean category_is_about_card(Category keyword_category);

/* `test` and `axes` may be NULL. */
Failure *finding_to_failure(const Finding *finding, const char *test, gboolean is_program, const Axes *axes);
