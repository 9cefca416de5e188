/* Prints the `changes` of a comparison or of a performance regression. */
#pragma once

#include "matrix/model/json_codec.h"

/* Prints one line for each of the first families, and says how many changes are left. */
void print_changes(const json_t *owner, guint most_lines);
