#include "runners/job/env/wrapper_dir.h"

#include "matrix/recipe/device.h"
#include "runners/job/env/cmake_wrapper.h"
#include "runners/job/env/toolkit_view.h"
#include "runners/job/workspace.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"
#include "runners/toolchain/platform.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

static const char *const *list_compiler_names(const Compiler *compiler, gboolean cxx)
{
    static const char *const C_NAMES[] = {"clang", "cc", "gcc", NULL};
    static const char *const CXX_NAMES[] = {"clang++", "c++", "g++", NULL};
    /* Only a cell of clang has the first. */
    return (cxx ? CXX_NAMES : C_NAMES) + (compiler->family != COMPILER_CLANG);
}

gboolean wrapper_dir_has_compiler(const Compiler *compiler, const char *name)
{
    return g_strv_contains(list_compiler_names(compiler, FALSE), name) ||
           g_strv_contains(list_compiler_names(compiler, TRUE), name);
}

gboolean wrapper_dir_write_file(const CellEnv *env, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(env->wrapper_dir, name, NULL);
    /* GLib's function would reserve disk blocks, which makes such a short-lived file several times slower to
     * write. */
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0700);
    gboolean written = file >= 0 && dprintf(file, "%s", text) >= 0;
    /* NFS reports a full disk only at the close, and an empty script would pass. */
    return (file >= 0 && close(file) == 0 && written) || fs_fail(error, "write", path);
}

const char *wrapper_dir_compiler_name(const Compiler *compiler, gboolean cxx)
{
    if (compiler->family == COMPILER_CLANG)
        return cxx ? "clang++" : "clang";
    return cxx ? "g++" : "gcc";
}

char *wrapper_dir_find_emulator(const CellEnv *env)
{
    g_autofree char *name = g_strconcat("qemu-", env->compiler->cpu, NULL);
    g_autofree char *static_name = g_strconcat(name, "-static", NULL);
    char *path = g_find_program_in_path(name);
    return path ? path : g_find_program_in_path(static_name);
}

/* Where steps find one of the compiler's files. */
static char *compiler_path(const CellEnv *env, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(env->paths.compiler, path, NULL);
}

static gboolean write_wrapper(const CellEnv *env, const char *name, const char *program, GStrv flags,
                              GError **error)
{
    g_autofree char *quoted_program = g_shell_quote(program);
    g_autoptr(GString) script = g_string_new("#!/bin/sh\nexec ");
    g_string_append(script, quoted_program);
    for (; flags && *flags; flags++) {
        g_autofree char *quoted = g_shell_quote(*flags);
        g_string_append_printf(script, " %s", quoted);
    }
    g_string_append(script, " \"$@\"\n");
    g_autofree char *path = g_build_filename("bin", name, NULL);
    return wrapper_dir_write_file(env, path, script->str, error);
}

gboolean wrapper_dir_write_shim_call(const CellEnv *env, const char *name, const char *option,
                                     const char *program, GStrv flags, GError **error)
{
    g_autofree char *shim = g_build_filename(env->paths.cuda, "bin/nvcc", NULL);
    g_autofree char *setting = g_strconcat(WRAPPER_DIR_VARIABLE "=", env->paths.wrapper_dir, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* A build may clear its environment. */
    if (!env->job->sandbox.enabled)
        g_strv_builder_add_many(words, "/usr/bin/env", setting, NULL);
    g_strv_builder_add_many(words, shim, option, program, NULL);
    if (flags)
        g_strv_builder_addv(words, (const char **)flags);
    g_auto(GStrv) command = g_strv_builder_end(words);
    return write_wrapper(env, name, command[0], command + 1, error);
}

static gboolean write_compilers(const CellEnv *env, GError **error)
{
    const Compiler *compiler = env->compiler;
    for (int cxx = 0; cxx < 2; cxx++) {
        g_autofree char *program = compiler_path(env, cxx ? compiler->cxx : compiler->cc);
        for (const char *const *name = list_compiler_names(compiler, cxx); *name; name++)
            if (!wrapper_dir_write_shim_call(env, *name, SHIM_HOST_OPTION, program, compiler->flags, error))
                return FALSE;
    }
    return TRUE;
}

static gboolean write_binutils(const CellEnv *env, GError **error)
{
    /* as and ld are left out. Compilers find their own, and a native compiler must not get the cross
     * tools. */
    static const char *const TOOLS[] = {"ar", "ranlib", "nm", "strip", "objcopy", "objdump", "readelf"};
    for (gsize i = 0; env->compiler->binutils && i < G_N_ELEMENTS(TOOLS); i++) {
        g_autofree char *tool = g_strconcat(env->compiler->binutils, TOOLS[i], NULL);
        g_autofree char *program = compiler_path(env, tool);
        if (!write_wrapper(env, TOOLS[i], program, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_emulator(const CellEnv *env, const char *qemu, GError **error)
{
    g_autofree char *sysroot = compiler_path(env, env->compiler->sysroot ? env->compiler->sysroot : "/");
    /* A library that is preloaded into qemu is for the machine's CPU. */
    char *flags[] = {"-L", sysroot, "-U", "LD_PRELOAD", NULL};
    return write_wrapper(env, WRAPPER_DIR_EMULATOR, qemu, flags, error);
}

static gboolean write_cross_files(const CellEnv *env, GError **error)
{
    const char *cpu = env->compiler->cpu;
    const CellEnvPaths *paths = &env->paths;
    g_autoptr(GString) cmake = g_string_new(NULL);
    g_string_printf(cmake,
                    "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR %s)\n"
                    "list(APPEND CMAKE_FIND_ROOT_PATH \"%s\")\nlist(APPEND CMAKE_LIBRARY_PATH \"%s/lib\")\n",
                    cpu, paths->cuda, paths->cuda);
    /* CMake gives clang this as its --target, even if it is not set. */
    if (recipe_device_compiler(env->recipe, env->axes) == DEVICE_COMPILER_CLANG)
        g_string_append_printf(cmake, "set(CMAKE_CUDA_COMPILER_TARGET %s)\n", platform_find(cpu)->triple);
    g_autoptr(GString) meson = g_string_new(NULL);
    g_string_printf(meson,
                    "[host_machine]\nsystem = 'linux'\ncpu_family = '%s'\ncpu = '%s'\nendian = 'little'\n"
                    "[binaries]\nc = 'cc'\ncpp = 'c++'\ncuda = 'nvcc'\nar = 'ar'\nstrip = 'strip'\n",
                    cpu, cpu);

    g_autofree char *qemu = wrapper_dir_find_emulator(env);
    if (qemu) {
        g_string_append_printf(cmake,
                               "set(CMAKE_CROSSCOMPILING_EMULATOR \"%s/bin/" WRAPPER_DIR_EMULATOR "\")\n",
                               paths->wrapper_dir);
        /* Meson would run its nvcc check, which cannot start against an import library. */
        if (!env->toolkit || env->toolkit->cross_runs)
            g_string_append(meson, "exe_wrapper = '" WRAPPER_DIR_EMULATOR "'\n");
    }
    return (!qemu || write_emulator(env, qemu, error)) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_CMAKE_TOOLCHAIN, cmake->str, error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_MESON_CROSS, meson->str, error);
}

static gboolean make_link(const CellEnv *env, const char *name, const char *target, GError **error)
{
    g_autoptr(GFile) link = g_file_new_build_filename(env->wrapper_dir, name, NULL);
    return g_file_make_symbolic_link(link, target, NULL, error);
}

gboolean wrapper_dir_write(const CellEnv *env, GError **error)
{
    g_autofree char *programs = g_build_filename(env->wrapper_dir, "bin", NULL);
    return workspace_make_folder(programs, error) &&
           make_link(env, WRAPPER_DIR_VIEW, env->paths.cuda, error) &&
           make_link(env, WRAPPER_DIR_TMPDIR, WRAPPER_DIR_TEMPORARY_FILES, error) &&
           make_link(env, WRAPPER_DIR_TEMPORARY_FILES, "/proc/self/fd/" G_STRINGIFY(SHIM_TMPDIR_DESCRIPTOR),
                     error) &&
           wrapper_dir_write_file(env, WRAPPER_DIR_RECORDS, "", error) &&
           wrapper_dir_write_file(env, "passwd", "heddle:x:1000:1000::" HOME_MOUNT ":/bin/bash\n", error) &&
           wrapper_dir_write_file(env, "group", "heddle:x:1000:\n", error) &&
           wrapper_dir_write_file(env, "hosts", "127.0.0.1 localhost heddle\n::1 localhost\n", error) &&
           write_compilers(env, error) && write_binutils(env, error) && cmake_wrapper_write(env, error) &&
           (!env->cross || write_cross_files(env, error));
}
