/* The findings outside tests: which of them stand, which only repeat or follow from another, and in what
 * order they are to blame. */
#pragma once

#include "matrix/triage/finding.h"

typedef struct FindingSet FindingSet;

FindingSet *finding_set_new(void);
void finding_set_free(FindingSet *set);

/* The finding may still be amended until the next is added. */
void finding_set_add(FindingSet *set, Finding *finding);
/* A line that no rule knows, to serve as the clue if there is none near. */
void finding_set_add_fallback(FindingSet *set, Finding *finding);
void finding_set_end_unit(FindingSet *set);
/* A bug report starts to quote a log, so what came before was prose. */
void finding_set_open_quote(FindingSet *set);
/* It stops, and no prose that follows can excuse what it quoted. */
void finding_set_close_quote(FindingSet *set);
/* Its author says that something failed, so a clue will do. */
void finding_set_note_stated_failure(FindingSet *set);
gboolean finding_set_has_stated_failure(const FindingSet *set);
/* Drops what no wrapper has confirmed. */
void finding_set_drop_unconfirmed(FindingSet *set);
/* For a log that does not say that it failed: drops the fleeting findings that it went on after. */
void finding_set_drop_recovered(FindingSet *set, gint64 last_line);
/* Drops everything from that line on. */
void finding_set_drop_since(FindingSet *set, gint64 line);

/* Whether a wrapper has said that something failed. */
gboolean finding_set_has_wrapper(const FindingSet *set);
/* Whether the log's last words are an error, or its author complains of one, though no rule knows it. */
gboolean finding_set_ends_in_error(const FindingSet *set, gint64 last_line);
/* The findings that stand, which the ledger owns; the caller frees the list. With `explained`, something else
 * accounts for the log's failure, so only causes are listed. */
GPtrArray *finding_set_finish(FindingSet *set, gboolean explained, gint64 last_line);
/* For a log that failed though nothing stands: its best clue or wrapper, or NULL. */
const Finding *finding_set_fallback(FindingSet *set, gint64 last_line);
