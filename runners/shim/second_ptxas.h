/* Before CUDA 12.6, a cubin does not say how much its kernels spill. Only `ptxas -v` does, and that option
 * changes what ptxas prints and warns of. So with those toolkits the shim stands in for ptxas and saves each
 * call. Once the compiler has ended, it repeats with -v the calls whose cubin has a stack frame. */
#pragma once

#include "runners/shim/text.h"

#define PTXAS "ptxas"
/* What the repeated calls printed. The file is beside the copies of the device code. */
#define PTXAS_REPORT "report"

/* Call it before the compiler runs, with the folder for the copies of its device code, or NULL. */
void second_ptxas_prepare(const char *folder);
/* Repeats the calls that are saved, and forgets them. Returns the report, which is empty if there is none. */
Text second_ptxas_run(void);
/* Puts in place a report that the cache kept. */
bool second_ptxas_restore(Text report);

/* For the programs that the compiler starts. These start no process, since process ids end up in nvcc's
 * output. The first saves the call and becomes the toolkit's ptxas. The second must come before the compiler
 * deletes the cubins. */
_Noreturn void second_ptxas_run_first(char **arguments);
void second_ptxas_forget_needless_calls(void);

/* Runs ptxas or nvlink with a new output and one more option, and appends all that it prints to `report`. */
void second_ptxas_repeat(const char *name, char **arguments, char *option, const char *report);
/* The value of the option that names the output of ptxas or nvlink, or NULL. */
const char *second_ptxas_find_output(char **arguments);
