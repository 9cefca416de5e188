/* A line that may turn out to be a failure. Findings are reference counted. */
#pragma once

#include "matrix/triage/rules.h"
#include "matrix/triage/tolerance.h"

typedef struct {
    Category category;
    Category keyword_category; /* what its words suggest, where its rule does not know; else unknown */
    Rank rank;
    const Rule *rule;
    const char *kind;
    char *subject; /* what the fault is about: a header, symbol, flag or message; or NULL */
    char *scope;   /* the class or namespace of the subject, or NULL */
    gint64 line;
    gint64 last_line; /* of its latest repeat */
    char *text;
    char *words; /* of a message that may run on, as far as it has been read; or NULL */
    char *file;
    gint64 file_line;
    gboolean is_diagnostic;
    gboolean in_prose;       /* in the prose of a bug report, and not in its log */
    gboolean is_warning;     /* it says itself that it is not the end */
    gboolean is_recoverable; /* a program that goes on after it has got past it */
    gboolean only_leads_in;  /* to a message on the next lines */
    gboolean wants_card;     /* it may only follow from a warning about the card */
    gboolean is_amended;
    gboolean is_confirmed; /* a wrapper followed it, so the build did not get past it */
    Tolerance tolerance;
} Finding;

/* Takes the text. */
Finding *finding_new(const Rule *rule, gint64 line, char *text);
Finding *finding_ref(Finding *finding);
void finding_unref(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_unref)

/* Takes the subject, scope and file from the groups of the rule's match. */
void finding_take_groups(Finding *finding, const Matcher *matcher);
/* Adds the groups of a later line's match, and goes by its rule from now on if that has a category. */
void finding_amend(Finding *finding, const Rule *rule, const Matcher *matcher);
/* Whether its rule or its words give it a category. */
gboolean finding_is_known(const Finding *finding);
/* Whether they would get the same signature outside a test. */
gboolean finding_repeats(const Finding *a, const Finding *b);

/* What a test's own words say of the card can be believed. A file or a server that it misses may be its bug.
 */
gboolean category_is_about_card(Category keyword_category);

/* `test` and `axes` may be NULL. */
Failure *finding_to_failure(const Finding *finding, const char *test, gboolean is_program, const Axes *axes);
