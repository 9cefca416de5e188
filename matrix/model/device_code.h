/* The device code that a file holds, or that a compile made. runners/device_code/ reads it. */
#pragma once

#include "matrix/model/kernel_figures.h"

typedef enum {
    DEVICE_IMAGE_MACHINE_CODE, /* a cubin, linked or relocatable */
    DEVICE_IMAGE_PTX,
    DEVICE_IMAGE_LTO, /* code that becomes machine code in the device link */
} DeviceImageKind;

typedef enum {
    PRESENCE_UNKNOWN,
    PRESENCE_NO,
    PRESENCE_YES,
} Presence;

/* A kernel in one image. */
typedef struct {
    char *symbol; /* mangled, as the driver knows it */
    KernelFigures figures;
} ImageKernel;

/* The code for one architecture. A fat binary is a list of images. */
typedef struct {
    DeviceImageKind kind;
    char *sm;           /* "90a". For PTX and LTO, the virtual architecture */
    char *virtual_sm;   /* the number of the architecture that machine code was made from, or NULL */
    GPtrArray *kernels; /* ImageKernel. A kernel that a header adds to every source is left out */
    /* Whether it has a kernel or another device function. A CUDA source with only host code still gives an
     * image, which has none. If this is unknown, `kernels` may be incomplete. */
    Presence functions;
    gboolean has_no_kernels; /* that much may be known even if `functions` is not */
    gboolean relocatable;    /* it is machine code that a device link has yet to finish */
} DeviceImage;

typedef struct {
    GPtrArray *images; /* DeviceImage */
    /* Why some part could not be read, or NULL. If it is set, there may be more images than those listed. */
    char *unreadable;
} DeviceCode;

/* The code is counted by references, and is not changed once it has been read. */
DeviceCode *device_code_new(void);
/* Both accept NULL. */
DeviceCode *device_code_ref(DeviceCode *code);
void device_code_unref(DeviceCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceCode, device_code_unref)

/* Returns the new image, which the code owns. It starts with no functions. */
DeviceImage *device_code_add_image(DeviceCode *code, DeviceImageKind kind, const char *sm);
/* Keeps the first reason. Returns FALSE, so that a reader can give up in one statement. */
gboolean device_code_set_unreadable(DeviceCode *code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Both make `functions` PRESENCE_YES, unless a header adds the symbol to every source that includes it. The
 * first returns the new kernel, with unknown figures, or NULL for such a symbol. */
ImageKernel *device_image_add_kernel(DeviceImage *image, const char *symbol);
void device_image_add_function(DeviceImage *image, const char *symbol);

/* Whether any image has a function: that is, whether the file or source "holds device code". NULL gives
 * PRESENCE_UNKNOWN. */
Presence device_code_has_functions(const DeviceCode *code);
/* Whether the images, and their kernels, are known to be all that there are. */
gboolean device_code_is_complete(const DeviceCode *code);
