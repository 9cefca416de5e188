/* Reduces a workspace to a step's `inputs` and an empty home. What is known about those inputs is kept beside
 * them, where no step can see it, and travels with the workspace. */
#pragma once

#include "matrix/model/source.h"
#include "matrix/recipe/recipe.h"

/* In the workspace of a test step: the `set_aside` of committed_files.h. */
#define INPUT_WORKSPACE_SET_ASIDE "inputs.set-aside"

/* No step may be running. The errors are those of step_inputs_collect. */
gboolean input_workspace_make(const char *workspace, const Source *source, GStrv patterns, GError **error);
/* The same for a test step, whose results are read with the help of some files that it does not see. */
gboolean input_workspace_make_for_tests(const char *workspace, const Source *source, const TestStep *step,
                                        GError **error);
/* As input_workspace_make, but in `destination`, an empty folder. The workspace stays as it is. */
gboolean input_workspace_copy(const char *workspace, const Source *source, GStrv patterns,
                              const char *destination, GError **error);

/* The hash of the inputs, which the caller frees. NULL if the workspace has not been reduced. */
char *input_workspace_read_hash(const char *workspace);
/* Call it before a step runs there. Returns whether none has, so that the files are still those of the hash.
 */
gboolean input_workspace_begin_use(const char *workspace);
/* The files that were left out, relative to the checkout. A very large checkout has more. */
GStrv input_workspace_list_left_out(const char *workspace);
