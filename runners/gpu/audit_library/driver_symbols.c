#include "runners/gpu/audit_library/driver_symbols.h"

#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/hooks.h"
#include "runners/gpu/audit_library/loaded_object.h"

#define MEMBER(member) .name = #member, .offset = offsetof(Driver, member)

static const struct {
    const char *name;
    size_t offset;
} DRIVER_MEMBERS[] = {
    {MEMBER(cuGetErrorName)},
    {MEMBER(cuFuncGetName)},
    {MEMBER(cuKernelGetName)},
    {MEMBER(cuStreamIsCapturing)},
    {MEMBER(cuGraphGetNodes)},
    {MEMBER(cuGraphNodeGetType)},
    {MEMBER(cuGraphKernelNodeGetParams)},
    {MEMBER(cuGraphKernelNodeGetParams_v2)},
    {MEMBER(cuGraphChildGraphNodeGetGraph)},
};

static void set_member(Driver *driver, const char *name, void *function)
{
    for (size_t i = 0; i < COUNT_OF(DRIVER_MEMBERS); i++) {
        const char *rest = text_after(name, DRIVER_MEMBERS[i].name);
        if (rest && !*rest)
            bytes_copy((char *)driver + DRIVER_MEMBERS[i].offset, &function, sizeof function);
    }
}

static bool has_per_thread_stream(const char *name)
{
    while (*name && !text_after(name, "_ptsz"))
        name++;
    return *name;
}

bool driver_symbols_wrap(const struct link_map *library)
{
    Elf64_Dyn *entry = object_find_entry(library, DT_SYMTAB);
    const Elf64_Phdr *dynamic = object_find_segment(library, PT_DYNAMIC);
    const char *names = object_find_table(library, DT_STRTAB);
    size_t count = object_count_symbols(library);
    if (!entry || !dynamic || !(dynamic->p_flags & PF_W) || !names || count == 0)
        return false;
    Driver *driver = pages_allocate(sizeof *driver + count * sizeof(Elf64_Sym));
    if (!driver)
        return false;

    Elf64_Sym *symbols = (Elf64_Sym *)(driver + 1);
    bytes_copy(symbols, object_find_table(library, DT_SYMTAB), count * sizeof *symbols);
    for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        const char *name = names + symbol->st_name;
        void *real = (void *)(library->l_addr + symbol->st_value);
        set_member(driver, name, real);
        symbol->st_value =
            (uintptr_t)hooks_wrap(driver, name, real, has_per_thread_stream(name)) - library->l_addr;
    }
    entry->d_un.d_ptr = (uintptr_t)symbols;
    return true;
}
