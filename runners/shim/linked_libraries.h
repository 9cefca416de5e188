/* Finds the CUDA libraries that a link takes from outside the cell's toolkit. */
#pragma once

#include "runners/shim/text.h"

/* Adds their real paths to `found`. `words` are those of a command line. */
void linked_libraries_find(char **words, Set *found);
