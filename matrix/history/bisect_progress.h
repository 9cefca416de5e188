/* The life of a bisect: when one starts, what each of its builds shows, and what it concludes. */
#pragma once

#include "matrix/model/bisect.h"
#include "matrix/model/cell.h"
#include "matrix/model/regression.h"

/* An open regression, as far as it matters for starting a bisect. */
typedef struct {
    gint64 regression;
    int suspects;
    gboolean muted;
    gboolean bisected; /* its latest episode has had a bisect over commits */
} BisectProspect;

/* Whether the regression gets a bisect without anyone asking. */
gboolean bisect_is_due(const BisectProspect *prospect);

/* A bisect of the regression in this cell or, if `regression` is NULL, of the cell's first failure.
 * Returns NULL if the cell has no such failure. `axis` is NULL for commits. The candidates are copied. */
Bisect *bisect_new(const Cell *failed, const Regression *regression, const char *axis,
                   const GPtrArray *candidates);

void bisect_set_mark(Bisect *bisect, gint64 build, BisectMark mark);
/* Marks the probe with this build by the failures of the build's Cells, and returns the mark. */
BisectMark bisect_mark_probe(Bisect *bisect, gint64 build, const GPtrArray *cells);

/* If the probe with this build has failed only once in a flaky test, returns its candidate, which must be
 * built again before the bisect goes on. Else returns -1. */
int bisect_candidate_to_confirm(const Bisect *bisect, gint64 build, const GPtrArray *cells);

/* Updates the state, range and summary from the probes. Returns the index of the candidate to build next, or
 * -1 if the bisect is over. `cancelled` says that its last build was cancelled, which ends it. */
int bisect_advance(Bisect *bisect, gboolean cancelled);

/* The axes of the cell that tries a candidate. The caller owns them. */
Axes *bisect_probe_axes(const Bisect *bisect, int candidate);

/* The candidates that may still be the first bad one, borrowed. The caller owns the list. */
GPtrArray *bisect_suspects(const Bisect *bisect);
