/* Makes functions that stand in for the driver's. Each passes its arguments to a hook. */
#pragma once

#include "runners/gpu/audit_library/driver.h"

#include <stdbool.h>
#include <stdint.h>

/* The functions that are wrapped take only integers and pointers, and cuLaunchKernel's 11 are the most. On
 * both CPUs each fills one register or word of the stack, so one prototype serves them all. */
#define MAX_ARGUMENTS 12

typedef struct {
    const Driver *driver;
    void *real;
    bool per_thread_stream; /* a stream of NULL is the thread's own, and not the legacy stream */
    void *const *arguments;
} Call;

typedef int (*Hook)(const Call *call);

/* The wrapper of the driver's function at `real`. If no wrapper is left, marks the counts as incomplete and
 * returns `real`. */
void *wrappers_get(const Driver *driver, void *real, Hook hook, bool per_thread_stream);

/* Calls the real function with the same arguments. */
int call_driver(const Call *call);

/* An argument of 32 bits. */
static inline unsigned call_number(const Call *call, int position)
{
    return (unsigned)(uintptr_t)call->arguments[position];
}
