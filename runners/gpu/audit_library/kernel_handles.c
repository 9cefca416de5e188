#include "runners/gpu/audit_library/kernel_handles.h"

#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/handle_map.h"

typedef union {
    struct {
        KernelId kernel;
        uint32_t type : 2; /* a HandleType, or 0 for a handle that is not in the map */
        uint32_t generation : 30;
    };
    uint64_t word;
} Entry;

static HandleMap handles;
static uint32_t generation;

static Entry current_entry(HandleType type, KernelId kernel)
{
    return (Entry){
        .kernel = kernel, .type = type, .generation = __atomic_load_n(&generation, __ATOMIC_RELAXED)};
}

void kernel_handles_add(void *handle, HandleType type, KernelId kernel)
{
    handle_map_set(&handles, handle, current_entry(type, kernel).word);
}

void kernel_handles_expire(void)
{
    __atomic_fetch_add(&generation, 1, __ATOMIC_RELAXED);
}

static bool ask_driver(const Driver *driver, void *handle, HandleType type, Entry *entry)
{
    NameGetter get_name = type == HANDLE_KERNEL ? driver->cuKernelGetName : driver->cuFuncGetName;
    const char *name = NULL;
    if (!get_name || get_name(&name, handle) != CUDA_SUCCESS || !name)
        return false;
    *entry = current_entry(type, counts_find_kernel(name));
    return true;
}

KernelId kernel_handles_identify(const Driver *driver, void *handle)
{
    Entry entry = {.word = handle_map_get(&handles, handle)};
    if (entry.type && entry.word == current_entry(entry.type, entry.kernel).word)
        return entry.kernel;
    /* Its name would not tell it from a kernel of the cell. */
    if (entry.kernel == KERNEL_PREBUILT)
        return entry.kernel;
    /* The likelier type comes first, because a profiler or sanitizer may report a call that fails. A driver
     * with no names gives out handles only by name, so an old entry is still right there. */
    HandleType type = entry.type ? entry.type : HANDLE_FUNCTION;
    if (!ask_driver(driver, handle, type, &entry))
        ask_driver(driver, handle, type == HANDLE_KERNEL ? HANDLE_FUNCTION : HANDLE_KERNEL, &entry);
    kernel_handles_add(handle, entry.type ? entry.type : type, entry.kernel);
    return entry.kernel;
}

KernelId kernel_handles_peek(void *handle)
{
    return (Entry){.word = handle_map_get(&handles, handle)}.kernel;
}
