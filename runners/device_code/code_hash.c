#include "runners/device_code/code_hash.h"

#include "matrix/model/each.h"

/* What following one call counts as, against the scan's limit. */
#define CALL_WORK_BYTES 16

/* Each entry of .nv.callgraph is the position of a symbol and a number. At position 0, the number names the
 * list that begins there. */
#define CALL_GRAPH_ENTRY_BYTES 8
#define LIST_OF_ADDRESSES_TAKEN 0xfffffffe
#define LIST_OF_CALLERS_BY_POINTER 0xfffffffd
/* No file has a section 0, so that index stands for a function that calls all whose address is taken. */
#define ANY_POINTER 0

typedef struct {
    guint64 hash;    /* of its own code and constants */
    GArray *callees; /* the indexes of their sections, or NULL */
    guint visited;   /* the latest walk that reached it */
} HashedSection;

struct CodeHashes {
    Scan *scan;
    HashedSection *sections; /* by their index in the file */
    guint count, walks;
};

static guint64 hash_bytes(Scan *scan, Span bytes)
{
    if (bytes.size == 0 || !scan_count_work(scan, bytes.size))
        return 0;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    guint8 digest[16];
    g_checksum_update(checksum, bytes.data, (gssize)bytes.size);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return span_number((Span){digest, sizeof digest}, 0, 8);
}

/* The index of the section with the code of the symbol at `position`, or 0 if it is no function of the file.
 */
static guint find_function(const GArray *symbols, guint64 position)
{
    const ElfSymbol *symbol = position < symbols->len ? &g_array_index(symbols, ElfSymbol, position) : NULL;
    return symbol && GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC ? symbol->section : 0;
}

static void add_call(CodeHashes *hashes, guint from, guint to)
{
    HashedSection *caller = &hashes->sections[from];
    if (from == to || !scan_count_result(hashes->scan, 0))
        return;
    caller->callees = caller->callees ? caller->callees : g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(caller->callees, to);
}

static void add_calls_by_name(CodeHashes *hashes, const ElfSection *relocations, const GArray *symbols)
{
    gsize step = relocations->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    Span list = relocations->bytes;
    for (gsize at = 0; at + step <= list.size && scan_count_work(hashes->scan, step); at += step) {
        guint callee =
            find_function(symbols, ELF64_R_SYM(span_number(list, at + offsetof(Elf64_Rel, r_info), 8)));
        if (callee)
            add_call(hashes, relocations->header.sh_info, callee);
    }
}

/* A call through a pointer, or of a virtual function, may reach any function whose address is taken. */
static void add_calls_by_pointer(CodeHashes *hashes, Span graph, const GArray *symbols)
{
    guint64 list = 0;
    for (gsize at = 0;
         at + CALL_GRAPH_ENTRY_BYTES <= graph.size && scan_count_work(hashes->scan, CALL_GRAPH_ENTRY_BYTES);
         at += CALL_GRAPH_ENTRY_BYTES) {
        guint64 position = span_number(graph, at, 4);
        guint function = find_function(symbols, position);
        if (position == 0)
            list = span_number(graph, at + 4, 4);
        else if (function && list == LIST_OF_ADDRESSES_TAKEN)
            add_call(hashes, ANY_POINTER, function);
        else if (function && list == LIST_OF_CALLERS_BY_POINTER)
            add_call(hashes, function, ANY_POINTER);
    }
}

CodeHashes *code_hashes_new(Scan *scan, const ElfFile *file, const GArray *symbols)
{
    CodeHashes *hashes = g_new(CodeHashes, 1);
    guint count = file->sections->len + 1, index = 0;
    *hashes = (CodeHashes){.scan = scan, .sections = g_new0(HashedSection, count), .count = count};
    EACH (const ElfSection, section, file->sections) {
        guint type = section->header.sh_type, owner = section->header.sh_info;
        const ElfSection *code = elf_file_section_at(file, owner);
        index++;
        if (g_str_has_prefix(section->name, ".text."))
            hashes->sections[index].hash += hash_bytes(scan, section->bytes);
        else if (code && g_str_has_prefix(section->name, ".nv.constant2."))
            hashes->sections[owner].hash += hash_bytes(scan, section->bytes);
        else if (code && (type == SHT_REL || type == SHT_RELA) && g_str_has_prefix(code->name, ".text."))
            add_calls_by_name(hashes, section, symbols);
    }
    add_calls_by_pointer(hashes, elf_file_find_section(file, ".nv.callgraph"), symbols);
    return hashes;
}

void code_hashes_free(CodeHashes *hashes)
{
    for (guint i = 0; i < hashes->count; i++)
        g_clear_pointer(&hashes->sections[i].callees, g_array_unref);
    g_free(hashes->sections);
    g_free(hashes);
}

guint64 code_hashes_of_kernel(CodeHashes *hashes, guint section)
{
    g_autoptr(GArray) reached = g_array_append_val(g_array_new(FALSE, FALSE, sizeof section), section);
    guint walk = hashes->sections[section].visited = ++hashes->walks;
    guint64 sum = 0;
    for (guint i = 0; i < reached->len; i++) {
        const HashedSection *caller = &hashes->sections[g_array_index(reached, guint, i)];
        guint calls = caller->callees ? caller->callees->len : 0;
        if (!scan_count_work(hashes->scan, (guint64)calls * CALL_WORK_BYTES))
            return 0;
        sum += caller->hash;
        for (guint call = 0; call < calls; call++) {
            guint callee = g_array_index(caller->callees, guint, call);
            if (hashes->sections[callee].visited != walk)
                g_array_append_val(reached, callee);
            hashes->sections[callee].visited = walk;
        }
    }
    return sum;
}
