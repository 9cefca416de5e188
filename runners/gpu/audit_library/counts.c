#include "runners/gpu/audit_library/counts.h"

#include "runners/gpu/audit_library/freestanding.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define MAX_PROBES 64

static CountsFile *file;
static KernelId entry_count, first_spare;

/* A step may have added libraries of its own to LD_AUDIT. */
static bool find_path(const char *libraries, char path[MAX_PATH_BYTES])
{
    for (const char *start = libraries, *at = libraries; at && *at; at++) {
        if (*at == ':')
            start = at + 1;
        if (!text_after(at, AUDIT_LIBRARY_NAME) || at - start + sizeof COUNTS_FILE_NAME > MAX_PATH_BYTES)
            continue;
        bytes_copy(bytes_copy(path, start, at - start), COUNTS_FILE_NAME, sizeof COUNTS_FILE_NAME);
        return true;
    }
    return false;
}

bool counts_open(char *const *environment)
{
    char path[MAX_PATH_BYTES];
    if (!find_path(environment_find(environment, "LD_AUDIT="), path))
        return false;
    long descriptor = system_call(SYS_openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC, 0, 0, 0);
    if (descriptor < 0)
        return false;
    long bytes = system_call(SYS_lseek, descriptor, 0, SEEK_END, 0, 0, 0), address = -1;
    if (bytes >= (long)(sizeof *file + KERNEL_FIRST_BUILT * sizeof *file->entries))
        address = system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    system_call(SYS_close, descriptor, 0, 0, 0, 0, 0);
    if (address < 0)
        return false;
    file = (CountsFile *)address;
    entry_count = (bytes - sizeof *file) / sizeof *file->entries;
    uint32_t spare = file->spare_entries;
    first_spare = spare <= entry_count - KERNEL_FIRST_BUILT ? entry_count - spare : entry_count;
    return true;
}

static KernelId take_spare_entry(uint64_t hash)
{
    KernelId spare = entry_count - first_spare;
    for (KernelId probe = 0; probe < MAX_PROBES && probe < spare; probe++) {
        KernelId id = first_spare + (hash + probe) % spare;
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&file->entries[id].name_hash, &found, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == hash)
            return id;
    }
    return KERNEL_OTHER;
}

KernelId counts_find_kernel(const char *name)
{
    uint64_t hash = counts_hash_name(name);
    for (KernelId low = KERNEL_FIRST_BUILT, high = first_spare; low < high;) {
        KernelId middle = low + (high - low) / 2;
        if (file->entries[middle].name_hash == hash)
            return middle;
        if (file->entries[middle].name_hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return take_spare_entry(hash);
}

bool counts_is_built(KernelId kernel)
{
    return kernel >= KERNEL_FIRST_BUILT && kernel < first_spare;
}

int64_t counts_build_start(void)
{
    return file->build_start;
}

void counts_add_launches(KernelId kernel, uint64_t launches)
{
    __atomic_fetch_add(&file->entries[kernel].launches, launches, __ATOMIC_RELAXED);
}

void counts_add_refusal(KernelId kernel, int error, const char *error_name)
{
    if (__atomic_fetch_add(&file->refused, 1, __ATOMIC_RELAXED) > 0)
        return;
    file->error = error;
    file->refused_kernel = kernel;
    for (size_t i = 0; error_name && error_name[i] && i < sizeof file->error_name - 1; i++)
        file->error_name[i] = error_name[i];
}

void counts_mark_used(void)
{
    /* Reading first keeps the cache line shared between threads that copy all the time. */
    if (!__atomic_load_n(&file->used, __ATOMIC_RELAXED))
        __atomic_store_n(&file->used, 1, __ATOMIC_RELAXED);
}

void counts_mark_incomplete(void)
{
    __atomic_store_n(&file->incomplete, 1, __ATOMIC_RELAXED);
}
