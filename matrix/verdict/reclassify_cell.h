/* Judges a stored cell's failed step again with today's rules, from its observations and its log. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/recipe/recipe.h"
#include "matrix/verdict/stored_log.h"

/* A signature, and the signature that the same failure has now. */
typedef struct {
    char *from, *to;
} SignatureRename;

void signature_rename_free(SignatureRename *rename);

typedef enum {
    RECLASSIFY_ERROR, /* the log could not be read */
    RECLASSIFY_UNCHANGED,
    RECLASSIFY_CHANGED,
} ReclassifyResult;

/* Replaces the cell's failures, of which there must be one, and adds to the SignatureRenames. The cell's
 * state never changes. `recipe` may be NULL. */
ReclassifyResult reclassify_cell(Cell *cell, const Recipe *recipe, const StoredLog *log, GPtrArray *renames,
                                 GError **error);
