/* Collects the findings outside tests. It drops those that only repeat or follow from another, and picks
 * the ones to report.
 *
 * A wrapper is a line that says only that something failed, such as "make: *** Error 1". A clue is a line
 * that mentions trouble, but can also appear in a log that passes. See Rank in rules.h. */
#pragma once

#include "matrix/triage/finding.h"

typedef struct FindingSet FindingSet;

FindingSet *finding_set_new(void);
void finding_set_free(FindingSet *set);

/* The finding may still be amended until the next is added. */
void finding_set_add(FindingSet *set, Finding *finding);
/* Adds a line that no rule knows. It serves as the clue if no other clue is near. */
void finding_set_add_fallback(FindingSet *set, Finding *finding);
void finding_set_end_unit(FindingSet *set);
/* A bug report starts to quote a log, so what came before was prose. */
void finding_set_open_quote(FindingSet *set);
/* The quoted log ends. Prose that follows cannot cancel the findings in the quote. */
void finding_set_close_quote(FindingSet *set);
/* The bug report states that something failed, so a clue is enough to report a failure. */
void finding_set_note_stated_failure(FindingSet *set);
gboolean finding_set_has_stated_failure(const FindingSet *set);
/* Drops the findings that no wrapper has confirmed. */
void finding_set_drop_unconfirmed(FindingSet *set);
/* For a log that does not say that it failed: drops the recoverable errors that more output followed. */
void finding_set_drop_recovered(FindingSet *set, gint64 last_line);
/* Treats the findings from that line on as unconfirmed, and then drops all unconfirmed findings. */
void finding_set_drop_since(FindingSet *set, gint64 line);

/* Whether a wrapper has said that something failed. */
gboolean finding_set_has_wrapper(const FindingSet *set);
/* Whether a clue shows that the log failed: the clue is an error in the last lines, or the bug report
 * states a failure. */
gboolean finding_set_ends_in_error(const FindingSet *set, gint64 last_line);
/* Returns the findings to report. The set owns them, and the caller frees the list. With `explained`,
 * something else accounts for the log's failure, so only findings of RANK_CAUSE and above are listed. */
GPtrArray *finding_set_finish(FindingSet *set, gboolean explained, gint64 last_line);
/* For a log that failed but has no finding to report: returns its best clue or wrapper, or NULL. */
const Finding *finding_set_fallback(FindingSet *set, gint64 last_line);
