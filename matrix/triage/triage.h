/* Turns any log into failures, root cause first: streaming, in constant memory, and deterministic. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/failure.h"

/* Goes up whenever the same log could give other failures or signatures. */
#define TRIAGE_VERSION 4

#define TRIAGE_MAX_FAILURES 500
#define TRIAGE_MAX_PROJECT_RULES 512 /* counting the ignore-patterns */
#define TRIAGE_MAX_PATTERN_BYTES 1000

/* A project's own rules and ignore-patterns, which come before the built-in ones. */
typedef struct TriageRules TriageRules;

TriageRules *triage_rules_new(void);
void triage_rules_free(TriageRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TriageRules, triage_rules_free)

/* Patterns are PCRE2. The text that a rule's groups capture goes into the signature. `hint` may be NULL. */
gboolean triage_rules_add(TriageRules *rules, const char *pattern, Category category, const char *hint,
                          GError **error);
gboolean triage_rules_ignore(TriageRules *rules, const char *pattern, GError **error);
/* Whether an ignore-pattern matches the line. `rules` may be NULL. */
gboolean triage_rules_ignore_line(const TriageRules *rules, const char *line);

typedef struct Triage Triage;

/* `rules` and `axes` may be NULL, and must outlive the Triage. If given, the axes make categories and
 * hints more precise. The first line fed is numbered `first_line`. */
Triage *triage_new(const TriageRules *rules, const Axes *axes, gint64 first_line);
/* For what people paste into `explain`: a log, or a bug report that quotes logs among Markdown and prose. */
Triage *triage_new_for_pasted_text(const TriageRules *rules);
void triage_free(Triage *triage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Triage, triage_free)

/* The log may hold any bytes, and may be split anywhere. */
void triage_feed(Triage *triage, const char *data, gsize length);

/* Ends the log and returns its Failures, which the caller owns. Each failing test has its own failure, and
 * two tests share a signature when one fault of the card or the machine broke both. With
 * `known_to_have_failed` the list is never empty: if nothing is recognised, it holds the most informative
 * line as `unknown`. */
GPtrArray *triage_finish(Triage *triage, gboolean known_to_have_failed);

/* Makes a failure that the runner detected itself (out-of-memory, timeout, wrong-target, ...), and wrote
 * to the log as `text` at `line`. Its signature comes from the category, the subject and the file's name.
 * `file` may be NULL. */
Failure *triage_runner_failure(Category category, const char *subject, const char *file, const char *text,
                               gint64 line);

/* The signature of a test case that failed an assertion, a tolerance or its time limit, for a failure known
 * from a report and not from the log. The caller frees it. */
char *triage_test_signature(Category category, const char *test);
