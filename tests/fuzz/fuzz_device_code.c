/* Any bytes give images with an architecture and kernels with a name, or a reason why not. */
#include "tests/fuzz/fuzz.h"

#include "matrix/model/each.h"
#include "matrix/model/kernel.h"
#include "runners/device_code/device_code_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(DeviceCode) code = device_code_read(data, size);
    EACH (const DeviceImage, image, code->images)
        g_assert(g_ascii_isdigit(*image->sm) &&
                 (image->functions != PRESENCE_NO || image->kernels->len == 0));
    g_autoptr(KernelList) list = kernel_list_from_sources(&(SourceCode){"k.cu", code}, 1);
    g_assert(list->incomplete || !code->unreadable);
    EACH (const Kernel, kernel, list->kernels)
        g_assert(kernel->name && kernel->symbol);
    return 0;
}
