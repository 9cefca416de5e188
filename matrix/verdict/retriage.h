/* Triages a cell's stored log again, as the runner did while it was written. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/triage/triage.h"

/* A signature, and the one that the same failure has now. */
typedef struct {
    char *from, *to;
} SignatureRename;

void signature_rename_free(SignatureRename *renaming);

typedef struct Retriage Retriage;

/* The cell must have a failure. It and the rules, which may be NULL, must outlive this. */
Retriage *retriage_new(const TriageRules *rules, Cell *cell);
void retriage_free(Retriage *retriage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retriage, retriage_free)

/* The whole log, cut anywhere. */
void retriage_feed(Retriage *retriage, const char *data, gsize length);

/* Replaces the cell's failures, but for those that the runner witnessed, and adds to the Successions. Returns
 * whether anything changed. The cell's state never does. */
gboolean retriage_finish(Retriage *retriage, GPtrArray *renamings);
