#include "matrix/model/device_code.h"

#include "matrix/model/each.h"

static void image_kernel_free(ImageKernel *kernel)
{
    g_free(kernel->symbol);
    g_free(kernel);
}

static void device_image_free(DeviceImage *image)
{
    g_free(image->sm);
    g_free(image->virtual_sm);
    g_ptr_array_unref(image->kernels);
    g_free(image);
}

static void device_code_clear(gpointer data)
{
    DeviceCode *code = data;
    g_ptr_array_unref(code->images);
    g_free(code->unreadable);
}

DeviceCode *device_code_new(void)
{
    DeviceCode *code = g_atomic_rc_box_new0(DeviceCode);
    code->images = g_ptr_array_new_with_free_func((GDestroyNotify)device_image_free);
    return code;
}

DeviceCode *device_code_ref(DeviceCode *code)
{
    return code ? g_atomic_rc_box_acquire(code) : NULL;
}

void device_code_unref(DeviceCode *code)
{
    if (code)
        g_atomic_rc_box_release_full(code, device_code_clear);
}

DeviceImage *device_code_add_image(DeviceCode *code, DeviceImageKind kind, const char *sm)
{
    DeviceImage *image = g_new(DeviceImage, 1);
    *image = (DeviceImage){.kind = kind,
                           .sm = g_strdup(sm),
                           .kernels = g_ptr_array_new_with_free_func((GDestroyNotify)image_kernel_free),
                           .functions = PRESENCE_NO};
    g_ptr_array_add(code->images, image);
    return image;
}

gboolean device_code_set_unreadable(DeviceCode *code, const char *format, ...)
{
    if (code->unreadable)
        return FALSE;
    va_list arguments;
    va_start(arguments, format);
    code->unreadable = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return FALSE;
}

/* Any source that includes CUB or Thrust has cub::EmptyKernel<void>, which is never launched. CUB reads its
 * attributes to learn the architecture. */
static gboolean comes_with_header(const char *symbol)
{
    const char *name = strstr(symbol, "11EmptyKernelIvEEvv");
    return name && g_strstr_len(symbol, name - symbol, "3cub");
}

void device_image_add_function(DeviceImage *image, const char *symbol)
{
    if (!comes_with_header(symbol))
        image->functions = PRESENCE_YES;
}

ImageKernel *device_image_add_kernel(DeviceImage *image, const char *symbol)
{
    if (comes_with_header(symbol))
        return NULL;
    ImageKernel *kernel = g_new(ImageKernel, 1);
    *kernel = (ImageKernel){.symbol = g_strdup(symbol), .figures = KERNEL_FIGURES_UNKNOWN};
    g_ptr_array_add(image->kernels, kernel);
    image->functions = PRESENCE_YES;
    return kernel;
}

Presence device_code_has_functions(const DeviceCode *code)
{
    if (!code)
        return PRESENCE_UNKNOWN;
    EACH (const DeviceImage, image, code->images)
        if (image->functions == PRESENCE_YES)
            return PRESENCE_YES;
    return device_code_is_complete(code) ? PRESENCE_NO : PRESENCE_UNKNOWN;
}

gboolean device_code_is_complete(const DeviceCode *code)
{
    if (!code || code->unreadable)
        return FALSE;
    EACH (const DeviceImage, image, code->images)
        if (image->functions == PRESENCE_UNKNOWN)
            return FALSE;
    return TRUE;
}
