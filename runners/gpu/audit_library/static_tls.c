#include "runners/gpu/audit_library/static_tls.h"

#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/loaded_object.h"

#include <fcntl.h>
#include <sys/syscall.h>

#define TUNABLES "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="
#define DEFAULT_TUNABLE_BYTES 512
/* What libraries may take beyond the tunable. The rest of the spare room is left for dlopen. */
#define SPARE_BYTES 512
/* The loader cannot place a block with a larger alignment than its own. */
#define MAX_ALIGNMENT 64
#define MAX_DIGITS 20

static bool program_uses_library_tls;
static size_t needed_bytes;

/* A program reaches a library's thread-local variable through static storage, however the library was built.
 * Every program with std::call_once does that to libstdc++, whose storage is tiny. */
static bool imports_tls(const struct link_map *program)
{
    const Elf64_Rela *relocations = object_find_table(program, DT_RELA);
    const Elf64_Dyn *bytes = object_find_entry(program, DT_RELASZ);
    const Elf64_Sym *symbols = object_find_table(program, DT_SYMTAB);
    const char *names = object_find_table(program, DT_STRTAB);
    for (size_t i = 0; relocations && bytes && i < bytes->d_un.d_val / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS && symbol->st_shndx == SHN_UNDEF &&
            !text_after(names + symbol->st_name, "_ZSt"))
            return true;
    }
    return false;
}

/* The last setting counts. */
static size_t read_tunable(const char *tunables)
{
    size_t bytes = DEFAULT_TUNABLE_BYTES;
    for (; tunables && *tunables; tunables++) {
        const char *digit = text_after(tunables, TUNABLE);
        if (digit)
            for (bytes = 0; *digit >= '0' && *digit <= '9'; digit++)
                bytes = 10 * bytes + (*digit - '0');
    }
    return bytes;
}

static char *write_number(char *to, size_t number)
{
    if (number >= 10)
        to = write_number(to, number / 10);
    *to = (char)('0' + number % 10);
    return to + 1;
}

static char *raise_tunable(const char *tunables)
{
    size_t length = tunables ? text_length(tunables) : 0;
    char *variable = pages_allocate(sizeof TUNABLES + length + sizeof TUNABLE + MAX_DIGITS);
    if (!variable)
        return NULL;
    char *end = bytes_copy(bytes_copy(variable, TUNABLES, text_length(TUNABLES)), tunables, length);
    end = bytes_copy(bytes_copy(end, ":", length > 0), TUNABLE, text_length(TUNABLE));
    write_number(end, DEFAULT_TUNABLE_BYTES + needed_bytes);
    return variable;
}

/* After `ld.so PROGRAM`, the arguments are no longer those of /proc/self/exe. */
static bool was_started_directly(char *const *environment_end)
{
    const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(environment_end + 1);
    while (entry->a_type != AT_NULL && entry->a_type != AT_BASE)
        entry++;
    return entry->a_un.a_val != 0;
}

/* Executes the program without the variable `removed`, and with `added` unless that is NULL. */
static void execute_again(const Startup *startup, const char *removed, char *added)
{
    size_t count = 0, kept = 0;
    while (startup->environment[count])
        count++;
    char **environment = pages_allocate((count + 2) * sizeof *environment);
    char *program = pages_allocate(MAX_PATH_BYTES);
    if (!environment || !program || !was_started_directly(&startup->environment[count]))
        return;
    for (size_t i = 0; i < count; i++)
        if (!text_after(startup->environment[i], removed))
            environment[kept++] = startup->environment[i];
    environment[kept] = added;
    system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, MAX_PATH_BYTES - 1, 0, 0);
    system_call(SYS_execve, (long)program, (long)startup->arguments, (long)environment, 0, 0, 0);
}

void static_tls_make_room(const Startup *startup, const struct link_map *object)
{
    if (!object->l_prev) {
        program_uses_library_tls = imports_tls(object);
        return;
    }
    const Elf64_Dyn *flags = object_find_entry(object, DT_FLAGS);
    bool is_static = flags && (flags->d_un.d_val & DF_STATIC_TLS);
    const Elf64_Phdr *tls =
        is_static || program_uses_library_tls ? object_find_segment(object, PT_TLS) : NULL;
    if (!tls)
        return;
    needed_bytes += tls->p_memsz + tls->p_align;
    const char *tunables = environment_find(startup->environment, TUNABLES);
    bool fits = needed_bytes <= read_tunable(tunables) + SPARE_BYTES;
    if ((is_static && tls->p_align > MAX_ALIGNMENT) || (!fits && !startup->has_tunable)) {
        execute_again(startup, "LD_AUDIT=", NULL);
    } else if (!fits) {
        char *raised = raise_tunable(tunables);
        if (raised)
            execute_again(startup, TUNABLES, raised);
    }
}
