/* Finds the files that a compile depended on. ccache checks the files that were read, but it cannot know
 * which files were searched for and not found. Such a file matters if it would now be found first, or if
 * __has_include asks about it. So a result also holds every name that the compile may have searched for, and
 * the candidates: the paths of the files that had those names. */
#pragma once

#include "runners/shim/compiler_call.h"

#include <time.h>

typedef struct {
    Text files;      /* as a rule for make, with full paths */
    Text names;      /* one per line */
    Text candidates; /* as compile_inputs_find_candidates gives them */
} CompileInputs;

bool is_earlier(struct timespec a, struct timespec b);

/* Fills `inputs` from the compiler's list of headers. False if the inputs cannot all be known, or one has
 * changed since `began`. */
bool compile_inputs_gather(CompileInputs *inputs, const CompilerCall *call, Text list, struct timespec began);

/* Lists the files that now have these names, in all the folders that a step can write to. */
Text compile_inputs_find_candidates(Text names);
