#include "runners/job/kit.h"

#include "runners/job/toolkit_view.h"
#include "runners/job/workspace.h"
#include "runners/shim/shim.h"
#include "runners/system/tree.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

gboolean kit_write_file(const Stage *stage, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(stage->kit, name, NULL);
    /* GLib would reserve blocks for it, which makes a file that lives for seconds several times as dear. */
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0700);
    gboolean written = file >= 0 && dprintf(file, "%s", text) >= 0;
    /* NFS tells of a full disk only at the close, and an empty script would pass. */
    return (file >= 0 && close(file) == 0 && written) || tree_fail(error, "write", path);
}

const char *kit_compiler_name(const Compiler *compiler, gboolean cxx)
{
    if (compiler->family == COMPILER_CLANG)
        return cxx ? "clang++" : "clang";
    return cxx ? "g++" : "gcc";
}

char *kit_find_emulator(const Stage *stage)
{
    g_autofree char *name = g_strconcat("qemu-", stage->compiler->cpu, NULL);
    g_autofree char *static_name = g_strconcat(name, "-static", NULL);
    char *path = g_find_program_in_path(name);
    return path ? path : g_find_program_in_path(static_name);
}

/* Where steps find one of the compiler's files. */
static char *compiler_path(const Stage *stage, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(stage->paths.compiler, path, NULL);
}

static gboolean write_wrapper(const Stage *stage, const char *name, const char *program, GStrv flags,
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
    return kit_write_file(stage, path, script->str, error);
}

static gboolean write_compilers(const Stage *stage, GError **error)
{
    const Compiler *compiler = stage->compiler;
    static const char *const NAMES[2][3] = {{"cc", "gcc", "clang"}, {"c++", "g++", "clang++"}};
    int count = compiler->family == COMPILER_CLANG ? 3 : 2;
    for (int cxx = 0; cxx < 2; cxx++) {
        g_autofree char *program = compiler_path(stage, cxx ? compiler->cxx : compiler->cc);
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        if (stage->cached)
            g_strv_builder_add_many(words, VIEW_MOUNT "/bin/nvcc", SHIM_HOST_OPTION, NULL);
        g_strv_builder_add(words, program);
        if (compiler->flags)
            g_strv_builder_addv(words, (const char **)compiler->flags);
        g_auto(GStrv) command = g_strv_builder_end(words);
        for (int i = 0; i < count; i++)
            if (!write_wrapper(stage, NAMES[cxx][i], command[0], command + 1, error))
                return FALSE;
    }
    return TRUE;
}

static gboolean write_binutils(const Stage *stage, GError **error)
{
    /* Not as and ld: compilers find their own, and a native one must not be handed these. */
    static const char *const TOOLS[] = {"ar", "ranlib", "nm", "strip", "objcopy", "objdump", "readelf"};
    for (gsize i = 0; stage->compiler->binutils && i < G_N_ELEMENTS(TOOLS); i++) {
        g_autofree char *tool = g_strconcat(stage->compiler->binutils, TOOLS[i], NULL);
        g_autofree char *program = compiler_path(stage, tool);
        if (!write_wrapper(stage, TOOLS[i], program, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_emulator(const Stage *stage, const char *qemu, GError **error)
{
    g_autofree char *sysroot =
        compiler_path(stage, stage->compiler->sysroot ? stage->compiler->sysroot : "/");
    return write_wrapper(stage, KIT_EMULATOR, qemu, (char *[]){"-L", sysroot, NULL}, error);
}

static gboolean write_cross_files(const Stage *stage, GError **error)
{
    const char *cpu = stage->compiler->cpu;
    const StagePaths *paths = &stage->paths;
    g_autoptr(GString) cmake = g_string_new(NULL);
    g_string_printf(cmake,
                    "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR %s)\n"
                    "list(APPEND CMAKE_FIND_ROOT_PATH \"%s\")\nlist(APPEND CMAKE_LIBRARY_PATH \"%s/lib\")\n",
                    cpu, paths->cuda, paths->cuda);
    g_autoptr(GString) meson = g_string_new(NULL);
    g_string_printf(meson,
                    "[host_machine]\nsystem = 'linux'\ncpu_family = '%s'\ncpu = '%s'\nendian = 'little'\n"
                    "[binaries]\nc = 'cc'\ncpp = 'c++'\ncuda = 'nvcc'\nar = 'ar'\nstrip = 'strip'\n",
                    cpu, cpu);

    g_autofree char *qemu = kit_find_emulator(stage);
    if (qemu) {
        g_string_append_printf(cmake, "set(CMAKE_CROSSCOMPILING_EMULATOR \"%s/bin/" KIT_EMULATOR "\")\n",
                               paths->kit);
        /* Meson would run its nvcc check, which cannot start against an import library. */
        if (stage->toolkit->cross_runs)
            g_string_append(meson, "exe_wrapper = '" KIT_EMULATOR "'\n");
    }
    return (!qemu || write_emulator(stage, qemu, error)) &&
           kit_write_file(stage, KIT_CMAKE_TOOLCHAIN, cmake->str, error) &&
           kit_write_file(stage, KIT_MESON_CROSS, meson->str, error);
}

static gboolean make_link(const Stage *stage, const char *name, const char *target, GError **error)
{
    g_autoptr(GFile) link = g_file_new_build_filename(stage->kit, name, NULL);
    return g_file_make_symbolic_link(link, target, NULL, error);
}

gboolean kit_write(const Stage *stage, GError **error)
{
    g_autofree char *programs = g_build_filename(stage->kit, "bin", NULL);
    return workspace_make_folder(programs, error) && make_link(stage, KIT_VIEW, stage->paths.cuda, error) &&
           make_link(stage, KIT_TMPDIR, KIT_TEMPORARY_FILES, error) &&
           make_link(stage, KIT_TEMPORARY_FILES, "/proc/self/fd/" G_STRINGIFY(SHIM_TMPDIR_DESCRIPTOR),
                     error) &&
           kit_write_file(stage, KIT_COMPILES, "", error) &&
           kit_write_file(stage, "passwd", "heddle:x:1000:1000::" KIT_USER_HOME ":/bin/bash\n", error) &&
           kit_write_file(stage, "group", "heddle:x:1000:\n", error) &&
           kit_write_file(stage, "hosts", "127.0.0.1 localhost heddle\n::1 localhost\n", error) &&
           write_compilers(stage, error) && write_binutils(stage, error) &&
           (!stage->cross || write_cross_files(stage, error));
}
