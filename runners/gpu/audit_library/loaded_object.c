#include "runners/gpu/audit_library/loaded_object.h"

#include "runners/gpu/audit_library/freestanding.h"

#include <sys/syscall.h>

Elf64_Dyn *object_find_entry(const struct link_map *object, Elf64_Sxword tag)
{
    for (Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The loader has added the object's address to the entry, unless the section is read-only. */
void *object_find_table(const struct link_map *object, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = object_find_entry(object, tag);
    if (!entry)
        return NULL;
    return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));
}

/* Only the hash tables say how many symbols there are. In GNU's, the last chain ends with the last symbol. */
size_t object_count_symbols(const struct link_map *object)
{
    const uint32_t *classic = object_find_table(object, DT_HASH),
                   *gnu = object_find_table(object, DT_GNU_HASH);
    if (classic || !gnu)
        return classic ? classic[1] : 0;
    uint32_t bucket_count = gnu[0], first_hashed = gnu[1], last = 0;
    const uint32_t *buckets = gnu + 4 + 2 * gnu[2], *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        if (buckets[i] > last)
            last = buckets[i];
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return last + 1;
}

/* A library that was linked for a fixed address does not start at l_addr, and nothing may be mapped there. */
const Elf64_Phdr *object_find_segment(const struct link_map *library, Elf64_Word type)
{
    unsigned char resident;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)library->l_addr;
    if (system_call(SYS_mincore, (long)header, 1, (long)&resident, 0, 0, 0) != 0 ||
        !text_after((const char *)header->e_ident, ELFMAG))
        return NULL;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(library->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}
