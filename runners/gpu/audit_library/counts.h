/* Writes to the file of counts_file.h. Any thread may call these at any time. */
#pragma once

#include "runners/gpu/audit_library/counts_file.h"

#include <stdbool.h>

/* Maps the file that lies beside this library. The other functions need it. */
bool counts_open(char *const *environment);

KernelId counts_find_kernel(const char *name);
/* Whether the cell had built the kernel before the step. */
bool counts_is_built(KernelId kernel);
int64_t counts_build_start(void);
void counts_add_launches(KernelId kernel, uint64_t launches);
/* `error_name` may be NULL. */
void counts_add_refusal(KernelId kernel, int error, const char *error_name);
void counts_mark_used(void);
void counts_mark_incomplete(void);
