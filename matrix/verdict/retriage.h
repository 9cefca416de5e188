/* Triages a cell's stored log again, as the runner did while it was written. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/triage/triage.h"

/* A failure's old signature, and the signature that the same failure has now. */
typedef struct {
    char *from, *to;
} SignatureRename;

void signature_rename_free(SignatureRename *renaming);

typedef struct Retriage Retriage;

/* The cell must have a failure. The cell and the rules must outlive the Retriage. `rules` may be NULL. */
Retriage *retriage_new(const TriageRules *rules, Cell *cell);
void retriage_free(Retriage *retriage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retriage, retriage_free)

/* Feed the whole log, in pieces that may be split anywhere. */
void retriage_feed(Retriage *retriage, const char *data, gsize length);

/* Replaces the cell's failures, except those that the runner detected itself. Adds a SignatureRename to
 * `renamings` for each signature that changed. Returns whether anything changed. The cell's state never
 * changes. */
gboolean retriage_finish(Retriage *retriage, GPtrArray *renamings);
