/* Any bytes give images with an architecture and kernels with a name and figures, or a reason why not. */
#include "tests/fuzz/fuzz.h"

#include "matrix/model/each.h"
#include "matrix/model/kernel.h"
#include "runners/device_code/device_code_reader.h"
#include "runners/device_code/ptxas_report.h"
#include "runners/shim/unmarked_spills.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(DeviceCode) code = device_code_read(data, size);
    EACH (const DeviceImage, image, code->images)
        g_assert(g_ascii_isdigit(*image->sm) &&
                 (image->functions != PRESENCE_NO || image->kernels->len == 0));
    /* The same bytes serve as what ptxas printed, and as the result of a device link. */
    ptxas_report_fill_spills((const char *)data, size, code);
    unmarked_spills_are_possible(data, size);
    g_autoptr(KernelList) list = kernel_list_from_sources((SourceCode[]){{"k.cu", code}, {NULL, code}}, 2);
    g_assert((list->incomplete && list->unreadable) || !code->unreadable);
    EACH (const Kernel, kernel, list->kernels) {
        g_assert(kernel->name && kernel->symbol && kernel->figures.block_size >= 0);
        for (Figure i = 0; i < FIGURE_COUNT; i++)
            g_assert(kernel->figures.values[i] >= FIGURE_UNKNOWN);
    }
    return 0;
}
