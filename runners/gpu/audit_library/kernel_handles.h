/* Knows which kernel a CUfunction or a CUkernel stands for. It learns that when a program looks a kernel up
 * by name, which works with every driver. For any other handle it asks the driver, which can answer from
 * version 545 on. */
#pragma once

#include "runners/gpu/audit_library/counts_file.h"
#include "runners/gpu/audit_library/driver.h"

typedef enum {
    HANDLE_FUNCTION = 1,
    HANDLE_KERNEL,
} HandleType;

void kernel_handles_add(void *handle, HandleType type, KernelId kernel);
/* Code was unloaded, so the driver may give its handles to other kernels. */
void kernel_handles_expire(void);

/* The handle must be valid. */
KernelId kernel_handles_identify(const Driver *driver, void *handle);
/* Never calls the driver, so the handle may be anything. */
KernelId kernel_handles_peek(void *handle);
