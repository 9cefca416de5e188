#include "runners/device_code/code_hash.h"

#include "matrix/model/each.h"

/* What following one call counts as, against the scan's limit. */
#define CALL_WORK_BYTES 16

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

static void add_callees(Scan *scan, HashedSection *caller, const ElfSection *relocations,
                        const GArray *symbols)
{
    gsize step = relocations->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    Span list = relocations->bytes;
    for (gsize at = 0; at + step <= list.size && scan_count_work(scan, step); at += step) {
        guint64 position = ELF64_R_SYM(span_number(list, at + offsetof(Elf64_Rel, r_info), 8));
        const ElfSymbol *symbol =
            position < symbols->len ? &g_array_index(symbols, ElfSymbol, position) : NULL;
        if (!symbol || !symbol->section || symbol->section == relocations->header.sh_info ||
            GELF_ST_TYPE(symbol->entry.st_info) != STT_FUNC || !scan_count_result(scan, 0))
            continue;
        caller->callees = caller->callees ? caller->callees : g_array_new(FALSE, FALSE, sizeof(guint));
        g_array_append_val(caller->callees, symbol->section);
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
            add_callees(scan, &hashes->sections[owner], section, symbols);
    }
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
