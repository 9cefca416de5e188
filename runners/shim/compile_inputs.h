/* What a compile depended on. ccache checks the files that were read. It cannot know of those that were
 * looked for in vain: a header that would now be found first, or that __has_include asks about. So a result
 * also holds every name that the compile may have looked for, and where files of those names were. */
#pragma once

#include "runners/shim/compiler_call.h"

#include <time.h>

typedef struct {
    Text files;      /* as a rule for make, with full paths */
    Text names;      /* one on a line */
    Text candidates; /* as compile_inputs_find_candidates gives them */
} CompileInputs;

bool is_earlier(struct timespec a, struct timespec b);

/* From the compiler's list of headers. False if they cannot all be known, or one has changed since `began`.
 */
bool compile_inputs_gather(CompileInputs *inputs, const CompilerCall *call, Text list, struct timespec began);

/* Where there are files of these names now, in all the folders that a step can write to. */
Text compile_inputs_find_candidates(Text names);
