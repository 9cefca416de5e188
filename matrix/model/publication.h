/* What became of a build's publish step. */
#pragma once

#include "matrix/model/cell.h"

/* Exactly one member is set. */
typedef struct {
    /* The step's job, in the form of a cell, whose id names its log. It has the axes of the cell whose tools
     * it uses. */
    Cell *job;
    char *skipped; /* why the step was left out */
} Publication;

void publication_free(Publication *publication);

json_t *publication_to_json(const Publication *publication);
/* NULL if `json` is not an object. */
Publication *publication_from_json(const json_t *json);

/* The name of the folder in which the step finds a cell's artifacts: "cuda-12.9,gcc-12,x86_64,sm_80,std=17".
 * The caller frees it. */
char *publication_folder_name(const Axes *axes);
