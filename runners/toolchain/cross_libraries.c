/* An import library has the name and the symbols of a native library, built for the other CPU, and no code.
 * Linking against it proves that every symbol resolves; the program cannot run. */
#include "runners/toolchain/cross_libraries.h"

#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/probe_cache.h"
#include "runners/toolchain/toolkit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A line of `readelf --dyn-syms` for something that the library defines. */
#define DEFINED_SYMBOL " (FUNC|IFUNC|OBJECT) +(?:GLOBAL|WEAK|UNIQUE) +\\w+ +[0-9]+ ([A-Za-z_][\\w.$]*)"

#define DEVICE_RUNTIME "libcudadevrt.a"
#define DEVICE_RUNTIME_OBJECT "cuda_device_runtime.o"
static const char *const DEVICE_SECTIONS[] = {"__nv_relfatbin", "__nv_module_id", NULL};

/* What marks an object as one with device code: a magic number, a version and where the code is. */
#define FATBIN_WRAPPER \
    ".section .nvFatBinSegment,\"aw\"\n.balign 8\n.long 0x466243b1,1\n.quad .L__nv_relfatbin,0\n"

typedef struct {
    const char *binutils;
    const char *native_lib;
    const char *lib; /* the folder being filled */
    const char *scratch;
    const char *object;
} Importer;

static char *run_tool(const Importer *importer, const char *tool, const char *const *arguments,
                      GError **error)
{
    g_autofree char *program = g_strconcat(importer->binutils, tool, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return subprocess_run((const char *const *)argv, error);
}

static gboolean make_with(const Importer *importer, const char *tool, const char *const *arguments,
                          GError **error)
{
    g_autofree char *output = run_tool(importer, tool, arguments, error);
    return output != NULL;
}

/* The symbols are weak, since libraries repeat some of each other's. Their zero bytes trap when run. */
static char *assembly_for(const char *symbols)
{
    GString *source = g_string_new(".file \"imports\"\n.section .note.GNU-stack,\"\",%progbits\n");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) regex = g_regex_new(DEFINED_SYMBOL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, symbols, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *kind = g_match_info_fetch(match, 1);
        char *name = g_match_info_fetch(match, 2);
        gboolean is_data = g_str_equal(kind, "OBJECT");
        if (g_hash_table_add(seen, name) && !g_str_equal(name, "_init") && !g_str_equal(name, "_fini"))
            g_string_append_printf(
                source, ".%2$s\n.balign 8\n.weak %1$s\n.type %1$s,%%%3$s\n.size %1$s,8\n%1$s: .quad 0\n",
                name, is_data ? "data" : "text", is_data ? "object" : "function");
    }
    return g_string_free(source, FALSE);
}

/* Makes the importer's object. */
static gboolean assemble(const Importer *importer, const char *assembly, GError **error)
{
    g_autofree char *source = g_build_filename(importer->scratch, "imports.s", NULL);
    return g_file_set_contents_full(source, assembly, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, error) &&
           make_with(importer, "as",
                     (const char *[]){"-I", importer->scratch, "-o", importer->object, source, NULL}, error);
}

static gboolean archive_object(const Importer *importer, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(importer->lib, name, NULL);
    return make_with(importer, "ar", (const char *[]){"rcsD", path, importer->object, NULL}, error);
}

/* Makes libNAME.so under that name and its soname, and libNAME_static.a if the toolkit has one. */
static gboolean import_library(const Importer *importer, const char *native, GError **error)
{
    g_autofree char *name = text_find("([^/]+)\\.so$", native);
    g_autofree char *plain = g_strconcat(name, ".so", NULL);
    if (fs_exists(importer->lib, plain)) /* a stub of a library that is already imported */
        return TRUE;
    g_autofree char *symbols =
        run_tool(importer, "readelf", (const char *[]){"--dyn-syms", "-dW", native, NULL}, NULL);
    if (!symbols) /* for example, a linker script */
        return TRUE;

    g_autofree char *named = text_find("Library soname: \\[([^]/]+)\\]", symbols);
    const char *soname = named ? named : plain;
    g_autofree char *shared = g_build_filename(importer->lib, soname, NULL);
    g_autofree char *archive = g_strconcat(name, "_static.a", NULL);
    g_autofree char *assembly = assembly_for(symbols);
    return assemble(importer, assembly, error) &&
           make_with(importer, "ld",
                     (const char *[]){"-shared", "-soname", soname, "-o", shared, importer->object, NULL},
                     error) &&
           fs_symlink(importer->lib, plain, soname, error) &&
           (!fs_exists(importer->native_lib, archive) || archive_object(importer, archive, error));
}

/* Kernels that launch kernels take device code from this archive. That code is the same for any CPU, but
 * nvlink reads it only from an object for the CPU that it links for. */
static gboolean import_device_runtime(const Importer *importer, GError **error)
{
    g_autofree char *native = g_build_filename(importer->native_lib, DEVICE_RUNTIME, NULL);
    g_autofree char *member = g_build_filename(importer->scratch, DEVICE_RUNTIME_OBJECT, NULL);
    if (!make_with(importer, "ar", (const char *[]){"x", "--output", importer->scratch, native, NULL}, error))
        return FALSE;
    g_autofree char *symbols = run_tool(importer, "readelf", (const char *[]){"-sW", member, NULL}, error);
    if (!symbols)
        return FALSE;

    g_autofree char *stubs = assembly_for(symbols);
    g_autoptr(GString) assembly = g_string_new(stubs);
    for (const char *const *section = DEVICE_SECTIONS; *section; section++) {
        g_autofree char *path = g_build_filename(importer->scratch, *section, NULL);
        if (!make_with(
                importer, "objcopy",
                (const char *[]){"-I", "elf64-little", "-O", "binary", "-j", *section, member, path, NULL},
                error))
            return FALSE;
        g_string_append_printf(assembly, ".section %1$s,\"a\"\n.balign 8\n.L%1$s: .incbin \"%1$s\"\n",
                               *section);
    }
    g_string_append(assembly, FATBIN_WRAPPER);
    return assemble(importer, assembly->str, error) && archive_object(importer, DEVICE_RUNTIME, error);
}

static gboolean fill(const Importer *importer, char **natives, GError **error)
{
    if (!fs_make_folder(importer->lib, error) || !fs_make_folder(importer->scratch, error))
        return FALSE;
    for (char **native = natives; *native; native++)
        if (!import_library(importer, *native, error))
            return FALSE;
    if (!fs_exists(importer->lib, "libcudart_static.a"))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%sreadelf cannot read %s/libcudart.so",
                           importer->binutils, importer->native_lib);

    /* Only NVIDIA's static libraries call into culibos, and their imports call nothing. */
    g_autofree char *nothing = assembly_for("");
    return import_device_runtime(importer, error) && assemble(importer, nothing, error) &&
           archive_object(importer, "libculibos.a", error) &&
           fs_symlink(importer->lib, "stubs", ".", error) && fs_remove(importer->scratch, error);
}

static char *import_libraries(const char *folder, const Toolkit *toolkit, const Compiler *compiler,
                              GError **error)
{
    g_autofree char *lib_dir = g_build_filename(toolkit->root, toolkit->lib_dir, NULL);
    g_auto(GStrv) natives = fs_glob(lib_dir, "{,stubs/}lib*.so");
    g_autofree char *cache_key = probe_cache_key("import libraries", (const char *const *)natives);
    g_autofree char *destination = g_build_filename(folder, "cache", "imports", cache_key, NULL);
    if (!compiler || g_file_test(destination, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&destination);

    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *work = g_strconcat(destination, ".", unique, NULL);
    g_autofree char *binutils = compiler_path(compiler, compiler->binutils);
    g_autofree char *lib = g_build_filename(work, "lib", NULL);
    g_autofree char *scratch = g_build_filename(work, "scratch", NULL);
    g_autofree char *object = g_build_filename(scratch, "imports.o", NULL);
    /* Another process may have made the folder first, with the same files. */
    gboolean made =
        fill(&(Importer){binutils, lib_dir, lib, scratch, object}, natives, error) &&
        (rename(work, destination) == 0 || errno == ENOTEMPTY || fs_fail(error, "make", destination));
    fs_remove(work, NULL);
    return made ? g_steal_pointer(&destination) : NULL;
}

static gboolean runtime_has(const char *runtime, char *const *needs)
{
    g_autofree char *include = g_build_filename(runtime, "include", NULL);
    if (!fs_exists(runtime, "include"))
        return TRUE;
    g_auto(GStrv) components = toolkit_components_in(include, NULL);
    g_autofree char *lacking = toolkit_lacks(&(Toolkit){.components = components}, needs);
    return lacking == NULL;
}

gboolean cross_libraries_prepare(const char *folder, Toolkit *toolkit, char *const *needs,
                                 const Compiler *compiler, GError **error)
{
    g_autofree char *runtime = toolkit_cross_runtime(toolkit);
    toolkit->cross_runs = runtime && runtime_has(runtime, needs);
    toolkit->cross_dir =
        toolkit->cross_runs ? g_steal_pointer(&runtime) : import_libraries(folder, toolkit, compiler, error);
    return toolkit->cross_dir != NULL;
}
