/* The object calls REGISTER once for each kernel, with the kernel's symbol as a string. It has other strings
 * too, so the result counts only if there are as many likely strings as calls. */
#include "runners/device_code/registered_kernels.h"

#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"

#define REGISTER "__cudaRegisterFunction"
/* The host function that launches a kernel has this in its name, and then the kernel's name. */
#define STUB "__device_stub__Z"

typedef struct {
    GHashTable *names; /* the strings that are the symbols of kernels, if the object has those strings */
    guint64 registrar; /* the position of REGISTER in the table of symbols, or 0 */
} HostSymbols;

/* Each kernel has a host function with the same symbol. A string that is a mangled symbol is rare otherwise,
 * but `__func__` gives unmangled ones. So an extern "C" kernel is known by its stub. */
static void add_function(HostSymbols *symbols, const char *name)
{
    const char *stub = strstr(name, STUB);
    char *kernel = NULL;
    guint64 length = stub ? g_ascii_strtoull(stub + strlen(STUB), &kernel, 10) : 0;
    if (length > 0 && length <= strlen(kernel))
        g_hash_table_add(symbols->names, g_strndup(kernel, length));
    else if (g_str_has_prefix(name, "_Z"))
        g_hash_table_add(symbols->names, g_strdup(name));
}

static void read_symbols(Scan *scan, const ElfFile *object, HostSymbols *symbols)
{
    const ElfSection *table = elf_file_find_symbol_table(object);
    Elf_Data *data = table ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(object->handle, table->header.sh_link, symbol.st_name);
        if (!name || !scan_count_result(scan, strlen(name)))
            return;
        if (g_str_equal(name, REGISTER))
            symbols->registrar = i;
        else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            add_function(symbols, name);
    }
}

static guint count_calls(const ElfSection *relocations, guint64 symbol)
{
    guint calls = 0;
    for (gsize at = 0; at < relocations->bytes.size; at += sizeof(Elf64_Rela))
        calls += ELF64_R_SYM(span_number(relocations->bytes, at + offsetof(Elf64_Rela, r_info), 8)) == symbol;
    return calls;
}

/* A kernel that is private to its source has a prefix on the device. So has a variable. */
static gboolean is_private_kernel(const char *text)
{
    g_autofree char *name =
        g_str_has_prefix(text, PRIVATE_SYMBOL_PREFIX) ? kernel_name_from_symbol(text, &(gboolean){0}) : NULL;
    return name && g_str_has_suffix(name, ")");
}

static void find_strings(Span bytes, GHashTable *names, GPtrArray *kernels)
{
    for (const guint8 *end; bytes.size > 0 && (end = memchr(bytes.data, 0, bytes.size));) {
        const char *text = (const char *)bytes.data;
        if (g_hash_table_remove(names, text) || is_private_kernel(text))
            g_ptr_array_add(kernels, (char *)text);
        bytes = span_from(bytes, end + 1 - bytes.data);
    }
}

GPtrArray *registered_kernels_find(Scan *scan, const ElfFile *object)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HostSymbols symbols = {names, 0};
    read_symbols(scan, object, &symbols);
    guint calls = 0;
    EACH (const ElfSection, section, object->sections) {
        if (symbols.registrar && section->header.sh_type == SHT_RELA &&
            scan_count_work(scan, section->bytes.size))
            calls += count_calls(section, symbols.registrar);
        else if (g_str_has_prefix(section->name, ".rodata") && scan_count_result(scan, section->bytes.size))
            find_strings(section->bytes, names, kernels);
    }
    return kernels->len == calls && elf_file_find_symbol_table(object) ? g_steal_pointer(&kernels) : NULL;
}
