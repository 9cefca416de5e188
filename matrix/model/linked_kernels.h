/* Finds what became of a compile's kernel in a cell's device links. */
#pragma once

#include "matrix/model/device_code.h"

typedef struct LinkedKernels LinkedKernels;

LinkedKernels *linked_kernels_new(void);
void linked_kernels_free(LinkedKernels *linked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkedKernels, linked_kernels_free)

/* The result of a device link, which must outlive `linked`. */
void linked_kernels_add(LinkedKernels *linked, const DeviceCode *link);

typedef struct {
    const char *sm;
    KernelFigures figures;
} FinalKernel;

/* A FinalKernel for each link that finished this kernel of the image. With no such link, the one result is
 * the kernel as it was compiled. */
GArray *linked_kernels_resolve(const LinkedKernels *linked, const DeviceImage *image,
                               const ImageKernel *kernel);
