/* A cell's inputs: what decides its result. The reuse of cells, flaky tests and a regression's trigger all
 * use this one definition. The URL and the ref that the code came from are not inputs. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/input_difference.h"
#include "matrix/model/outcome.h"
#include "matrix/model/source.h"

typedef struct {
    Source *source;
    Axes *axes;
    char *recipe; /* its text */
    /* From recipe_settings_hash. It stands for the text, most of which may be about other cells. NULL in the
     * manifest of a recipe with no overrides, so that its stored test runs keep their hash. */
    char *settings_hash;
    json_t *lock;
    GStrv environment; /* the steps' variables as "NAME=VALUE", or NULL before the cell is set up */
    GStrv host_tools;  /* as in an Inventory */
    gboolean sandbox;
    /* Hashes of what the fetch step brought, and of the recipe and the checkout's files that the step read.
     * NULL if there is no such step, or the manifest is from before they were recorded. */
    char *fetched, *fetch_inputs;
} CellInputs;

/* Reads the members of these names from a manifest. The result owns its members. */
CellInputs cell_inputs_from_json(const json_t *manifest);
void cell_inputs_clear(CellInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CellInputs, cell_inputs_clear)

/* Cells with the same inputs have the same hash. `cards` are the UsedCards of a step that ran on cards, or
 * NULL. The caller frees the hash. */
char *cell_inputs_hash(const CellInputs *inputs, const GPtrArray *cards);

/* Returns a list of InputDifferences. */
GPtrArray *cell_inputs_compare(const CellInputs *from, const CellInputs *to);
/* Adds the differences between two cells' UsedCards to such a list, if both cells had cards. */
void cell_inputs_compare_cards(const GPtrArray *from, const GPtrArray *to, GPtrArray *differences);
/* Whether such a list has a difference in the machine, its toolchains or a download. The other inputs, with
 * the recipe and its variables, count as code. So does a download if the code asked for another. */
gboolean cell_inputs_machine_differs(const GPtrArray *differences);
