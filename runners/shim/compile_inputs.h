/* Works out what a compile depended on, from the files that its processes used (see file_observer.h). ccache
 * checks the contents of the files that were read. The shim checks the state of every path that was used:
 * whether anything is there, what it is, and where its links lead. So a new header that shadows an old one is
 * a miss, because the compiler once looked for it in vain. */
#pragma once

#include "runners/shim/compiler_call.h"
#include "runners/shim/file_observer.h"

typedef struct {
    const CompilerCall *call;
    void *used;   /* a search tree of the paths that were used */
    bool unknown; /* the compile did something that cannot be checked or repeated */
    /* compile_inputs_finish sets these. */
    Text files;  /* the files for ccache to check, as a rule for make */
    Text states; /* for compile_inputs_are_unchanged */
} CompileInputs;

/* Its context is a CompileInputs. */
FileUseHandler compile_inputs_add;

/* Call it when the compile has ended. False if the result must not be stored: an input is unknown or has
 * changed meanwhile, or the compile left more than its output and dependency file. */
bool compile_inputs_finish(CompileInputs *inputs);

/* Whether each path still has the state that it had for an earlier compile. */
bool compile_inputs_are_unchanged(Text states);
