/* A manifest records everything that a cell was built from, and its results. It is enough to build the cell
 * again anywhere. */
#pragma once

#include "matrix/model/cell_inputs.h"
#include "matrix/model/compile.h"

#define MANIFEST_FORMAT 1

typedef struct {
    char *heddle;        /* the version that built the cell */
    CellInputs inputs;   /* the environment is without the variables that count cores */
    gboolean from_fork;  /* the cell was built on a fork's terms */
    GPtrArray *compiles; /* Compile */
    CellState state;
    char *signature;      /* of the root cause, or NULL */
    GPtrArray *artifacts; /* Artifact */
    GPtrArray *cards;     /* UsedCard; NULL unless the cell went on to wait for cards */
} Manifest;

void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* Copies the outcome's state, signature and artifacts. */
void manifest_set_result(Manifest *manifest, const Outcome *outcome);
/* Copies the list of UsedCards. */
void manifest_set_cards(Manifest *manifest, const GPtrArray *cards);

/* Format 1, as in a manifest's file, the database and the API. */
json_t *manifest_to_json(const Manifest *manifest);
/* For a document that Heddle wrote. NULL if `json` is not an object. */
Manifest *manifest_from_json(const json_t *json);
/* For a document that a user gave. Fails unless it is a manifest that can be built from. */
Manifest *manifest_parse(const json_t *json, GError **error);
