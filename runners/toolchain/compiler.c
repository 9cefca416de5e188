#include "runners/toolchain/compiler.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Names with a version come first: the plain ones may be switched to another compiler at any time. */
static const char *const DRIVERS[] = {"@(g|clang)++-[0-9]*", "*-g++-[0-9]*", "@(g|clang)++", "*-g++", NULL};

#define FIRST_CLANG_WITH_QUIET_ARGUMENTS 14

static char *macro(const char *macros, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^#define %s (\\S+)", name);
    return text_find(pattern, macros);
}

/* A wrapper or a compiler cache can change what it runs while its own file stays the same. */
static gboolean is_real_driver(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    FILE *file = real ? fopen(real, "rbe") : NULL;
    if (!file)
        return FALSE;
    char magic[SELFMAG];
    gboolean is_elf = fread(magic, 1, SELFMAG, file) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf && g_regex_match_simple("(gcc|[gc]\\+\\+|clang)[^/]*$", real, G_REGEX_RAW, 0);
}

/* Returns {} if the program is not a compiler for Linux on a supported CPU. */
static json_t *ask_compiler(const char *const *files, GError **error)
{
    if (!is_real_driver(files[0]))
        return json_object();
    g_autofree char *macros =
        subprocess_run((const char *[]){files[0], "-E", "-dM", "-x", "c++", "/dev/null", NULL}, error);
    if (!macros)
        return NULL;

    gboolean clang = strstr(macros, "#define __clang__ ") != NULL;
    g_autofree char *major = macro(macros, clang ? "__clang_major__" : "__GNUC__");
    g_autofree char *minor = macro(macros, clang ? "__clang_minor__" : "__GNUC_MINOR__");
    g_autofree char *patch = macro(macros, clang ? "__clang_patchlevel__" : "__GNUC_PATCHLEVEL__");
    g_autofree char *is_linux = macro(macros, "__gnu_linux__");
    g_autofree char *is_wide = macro(macros, "__LP64__");
    g_autofree char *is_native = macro(macros, platform_native()->macro);
    g_autofree char *is_other = macro(macros, platform_other()->macro);
    if (!major || !minor || !patch || !is_linux || !is_wide || !(is_native || is_other))
        return json_object();
    return json_pack("{sb si so ss}", "clang", clang, "major", (int)g_ascii_strtoll(major, NULL, 10),
                     "version", json_sprintf("%s.%s.%s", major, minor, patch), "cpu",
                     (is_native ? platform_native() : platform_other())->cpu);
}

/* Fills only the members that the compiler driver reports. */
static Compiler *identify(const char *folder, const char *driver)
{
    g_autoptr(json_t) answer =
        probe_cache_get(folder, "compiler", (const char *[]){driver, NULL}, ask_compiler, NULL);
    if (!platform_find(peek_text(answer, "cpu")))
        return NULL;
    Compiler *compiler = g_new0(Compiler, 1);
    compiler->family = decode_boolean(answer, "clang") ? COMPILER_CLANG : COMPILER_GCC;
    compiler->major = decode_integer(answer, "major");
    compiler->name =
        g_strdup_printf("%s-%d", compiler->family == COMPILER_GCC ? "gcc" : "clang", compiler->major);
    compiler->version = decode_text(answer, "version");
    compiler->cpu = decode_text(answer, "cpu");
    return compiler;
}

/* The triple under which the prefix has a linker for the CPU, or NULL. */
static char *triple_in(const char *prefix, const char *cpu)
{
    g_autofree char *pattern = g_strdup_printf("bin/%s-{conda-,unknown-,none-,pc-,}linux-gnu-ld", cpu);
    g_auto(GStrv) linkers = fs_glob(prefix, pattern);
    return text_find("([^/]+)-ld$", linkers[0]);
}

/* A path in the prefix, in the form that a Compiler stores. */
static char *compiler_relative_path(const Compiler *compiler, const char *prefix, const char *relative)
{
    return compiler->root ? g_strdup(relative) : g_build_filename(prefix, relative, NULL);
}

static char *find_binutils(const Compiler *compiler, const char *prefix, const char *triple, gboolean cross)
{
    if (!cross && fs_exists(prefix, "bin/ar"))
        return compiler_relative_path(compiler, prefix, "bin/");
    if (!triple)
        return cross ? g_strdup_printf("/usr/bin/%s-", platform_other()->triple) : g_strdup("/usr/bin/");
    g_autofree char *own = g_strdup_printf("bin/%s-", triple);
    return compiler_relative_path(compiler, prefix, own);
}

static char *find_sysroot(const Compiler *compiler, const char *prefix, const char *triple)
{
    static const char *const LAYOUTS[] = {"sysroot", "libc", NULL}; /* conda's and Arm's */
    for (const char *const *layout = LAYOUTS; triple && *layout; layout++) {
        g_autofree char *relative = g_build_filename(triple, *layout, NULL);
        if (fs_exists(prefix, relative))
            return compiler_relative_path(compiler, prefix, relative);
    }
    return g_build_filename("/usr", platform_other()->triple, NULL);
}

static GStrv clang_flags(const Compiler *compiler, const char *prefix, const char *triple)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    if (compiler->sysroot) {
        g_autofree char *target = g_strconcat("--target=", triple, NULL);
        g_autofree char *sysroot = g_strconcat("--sysroot=" COMPILER_MOUNT "/", compiler->sysroot, NULL);
        g_strv_builder_add_many(flags, target, g_path_is_absolute(compiler->sysroot) ? NULL : sysroot, NULL);
    } else if (compiler->root && fs_exists(prefix, "lib/libstdc++.so.6") &&
               compiler->major >= FIRST_CLANG_WITH_QUIET_ARGUMENTS) {
        /* Programs built with this clang need the C++ library that came with it, which may be newer than the
         * system's. */
        g_strv_builder_add_many(flags, "--start-no-unused-arguments", "-Wl,-rpath," COMPILER_MOUNT "/lib",
                                "--end-no-unused-arguments", NULL);
    }
    return g_strv_builder_end(flags);
}

/* Takes ownership of the compiler. Adds it with its paths, unless the list has a compiler with the same name
 * and CPU. */
static void add_compiler(GPtrArray *compilers, Compiler *taken, const char *prefix, const char *driver)
{
    g_autoptr(Compiler) compiler = taken;
    EACH (const Compiler, known, compilers)
        if (g_str_equal(known->name, compiler->name) && g_str_equal(known->cpu, compiler->cpu))
            return;

    g_autofree char *cxx = g_strconcat("bin", strrchr(driver, '/'), NULL);
    g_autoptr(GString) cc = g_string_new(cxx);
    if (!g_string_replace(cc, "clang++", "clang", 1))
        g_string_replace(cc, "g++", "gcc", 1);
    if (!fs_exists(prefix, cc->str))
        return;

    gboolean cross = platform_find(compiler->cpu) != platform_native();
    g_autofree char *triple = triple_in(prefix, compiler->cpu);
    compiler->root = fs_contains("/usr", prefix) ? NULL : g_strdup(prefix);
    compiler->cc = compiler_relative_path(compiler, prefix, cc->str);
    compiler->cxx = compiler_relative_path(compiler, prefix, cxx);
    compiler->binutils = find_binutils(compiler, prefix, triple, cross);
    compiler->sysroot = cross ? find_sysroot(compiler, prefix, triple) : NULL;
    compiler->flags =
        compiler->family == COMPILER_CLANG ? clang_flags(compiler, prefix, triple) : g_new0(char *, 1);
    g_ptr_array_add(compilers, g_steal_pointer(&compiler));
}

/* clang targets any CPU, but borrows the linker and the C++ library of a cross gcc. */
static gboolean clang_can_cross(const char *prefix)
{
    g_autofree char *triple = triple_in(prefix, platform_other()->cpu);
    if (!triple)
        return FALSE;
    g_autofree char *pattern = g_strdup_printf("lib/gcc{,-cross}/%s/*/libstdc++.a", triple);
    g_auto(GStrv) libraries = fs_glob(prefix, pattern);
    return libraries[0] != NULL;
}

GPtrArray *compilers_in(const char *folder, const char *prefix)
{
    GPtrArray *compilers = g_ptr_array_new_with_free_func((GDestroyNotify)compiler_free);
    g_autofree char *bin = g_build_filename(prefix, "bin", NULL);
    g_auto(GStrv) drivers = fs_glob(bin, "*++*");
    for (const char *const *pattern = DRIVERS; *pattern; pattern++) {
        for (char **driver = drivers; *driver; driver++) {
            gboolean matches = fnmatch(*pattern, strrchr(*driver, '/') + 1, FNM_EXTMATCH) == 0;
            Compiler *compiler = matches ? identify(folder, *driver) : NULL;
            if (!compiler)
                continue;
            gboolean crosses = compiler->family == COMPILER_CLANG && clang_can_cross(prefix);
            add_compiler(compilers, compiler, prefix, *driver);
            if (crosses && (compiler = identify(folder, *driver))) {
                g_free(compiler->cpu);
                compiler->cpu = g_strdup(platform_other()->cpu);
                add_compiler(compilers, compiler, prefix, *driver);
            }
        }
    }
    return compilers;
}

char *compiler_name_of(const char *folder, const char *program)
{
    g_autoptr(Compiler) compiler = identify(folder, program);
    return compiler ? g_strdup(compiler->name) : NULL;
}

char *compiler_key(const Compiler *compiler)
{
    return g_strconcat(compiler->name, "/", compiler->cpu, NULL);
}

char *compiler_path(const Compiler *compiler, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_strconcat(compiler->root, "/", path, NULL);
}

static json_t *ask_compiler_proper(const char *const *files, GError **error)
{
    g_autofree char *path =
        subprocess_run((const char *[]){files[0], "-print-prog-name=cc1plus", NULL}, error);
    return path ? encode_text(g_strchomp(path)) : NULL;
}

json_t *compiler_machine_pin(const char *folder, const Compiler *compiler, GError **error)
{
    g_autofree char *driver = compiler_path(compiler, compiler->cxx);
    g_autoptr(json_t) proper = NULL;
    if (compiler->family == COMPILER_GCC) {
        proper =
            probe_cache_get(folder, "cc1plus", (const char *[]){driver, NULL}, ask_compiler_proper, error);
        if (!proper)
            return NULL;
    }
    return probe_machine_pin(folder, compiler->version,
                             (const char *[]){driver, json_string_value(proper), NULL}, error);
}
