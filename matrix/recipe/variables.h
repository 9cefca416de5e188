/* Finds the variables that a recipe's text uses, as $NAME or ${NAME}. */
#pragma once

#include "matrix/model/axes.h"

typedef struct {
    const char *start, *end; /* all of it, with the dollar sign and any braces */
    const char *name;        /* not terminated; "$" for $$, which stands for a dollar sign */
    gsize length;
} VariableUse;

/* Finds the first use in `text`. The search for the next starts at `use->end`. */
gboolean variable_next(const char *text, VariableUse *use);

/* HEDDLE_CUDA for cuda, and HEDDLE_VAR_STD for std. The caller frees it. */
char *variable_of_axis(const char *axis);
/* Replaces the variables of the axes with their values, and leaves any other as it is. The caller frees the
 * result. */
char *variables_expand_axes(const char *text, const Axes *axes);

/* The other variables that Heddle may set before a recipe's `env`. Ends with NULL. */
extern const char *const STEP_VARIABLES[];
