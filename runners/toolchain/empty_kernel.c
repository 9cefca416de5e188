#include "runners/toolchain/empty_kernel.h"

#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

#include <unistd.h>

#define TOOLKIT_MOUNT "/opt/heddle/toolkit"
#define COMPILE_SECONDS 300

/* The script's arguments are the toolkit's folder, its headers, its native target, and the host compiler with
 * its flags. The native headers work for a cross compiler too. The script fails only if it cannot start. */
static const char SCRIPT[] =
    "export PATH=/usr/bin:/bin LC_ALL=C TMPDIR=$PWD\n"
    "root=$1 headers=$2 target=$3; shift 3\n"
    "for flag in \"${@:2}\"; do options+=(\"-Xcompiler=${flag//,/\\\\,}\"); done\n"
    "echo '__global__ void kernel() {}' > kernel.cu || exit\n"
    "\"$root/bin/nvcc\" -w -Wno-deprecated-gpu-targets -ccbin \"$1\" \"${options[@]}\" -target-dir "
    "\"$target\" -I \"$root/$headers\" "
    "-c kernel.cu > said 2>&1 && exit\n"
    "\"$@\" -E -dM -x c++ -include features.h /dev/null 2>&1 | grep '^#define __GLIBC_MINOR__'\n"
    "head -c 20000 said; echo; echo 'nvcc failed'\n";

static void set_up_child(gpointer sandbox)
{
    sandbox_pass_filter(sandbox);
    alarm(COMPILE_SECONDS);
}

/* What the script printed, which is nothing if the kernel compiles. NULL if it could not run. */
static char *compile(const ToolchainSettings *settings, const Toolkit *toolkit, const Compiler *compiler)
{
    g_autofree char *scratch = g_dir_make_tmp("heddle-kernel-XXXXXX", NULL);
    if (!scratch)
        return NULL;
    g_autoptr(Sandbox) sandbox = sandbox_new(&settings->sandbox);
    const char *folder = sandbox_mount(sandbox, MOUNT_WRITABLE, scratch, "/tmp");
    const char *root = sandbox_mount(sandbox, MOUNT_READ_ONLY, toolkit->root, TOOLKIT_MOUNT);
    const char *compiler_root =
        compiler->root ? sandbox_mount(sandbox, MOUNT_READ_ONLY, compiler->root, COMPILER_MOUNT) : "/";
    g_autofree char *cxx = g_canonicalize_filename(compiler->cxx, compiler_root);
    g_autofree char *target = text_find("^targets/([^/]+)/", toolkit->include_dir);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/bash", "-c", SCRIPT, "bash", root, toolkit->include_dir,
                            target ? target : platform_native()->targets[0], cxx, NULL);
    g_strv_builder_addv(words, (const char **)compiler->flags);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) line = sandbox_wrap(sandbox, folder, (const char *const *)command, NULL);
    g_auto(GStrv) environment = sandbox_outer_environment();
    g_autofree char *output = NULL;
    int status = 0;
    gboolean ran = line &&
                   g_spawn_sync("/", line, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                                set_up_child, sandbox, &output, NULL, &status, NULL) &&
                   status == 0;
    fs_remove(scratch, NULL);
    return ran ? g_steal_pointer(&output) : NULL;
}

/* The answer changes with the programs, with the system's headers, and with the headers that users patch. */
static char *make_cache_key(const ToolchainSettings *settings, const Toolkit *toolkit,
                            const Compiler *compiler)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_build_filename(toolkit->root, "bin/nvcc", NULL));
    g_ptr_array_add(files, g_build_filename(toolkit->root, toolkit->include_dir, "crt", NULL));
    g_ptr_array_add(files,
                    g_build_filename(toolkit->root, toolkit->include_dir, "crt/math_functions.h", NULL));
    g_ptr_array_add(files, compiler_path(compiler, compiler->cxx));
    g_autofree char *cross_headers = g_build_filename("/usr", platform_other()->triple, "include", NULL);
    const char *folders[] = {"/usr/include", "/usr/local/include", cross_headers};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_ptr_array_add(files, g_build_filename(folders[i], "math.h", NULL));
        g_ptr_array_add(files, g_build_filename(folders[i], "c++", NULL));
    }
    g_ptr_array_add(files, g_strdup_printf("/usr/include/%s/bits/mathcalls.h", platform_native()->triple));
    g_ptr_array_add(files, NULL);
    g_autofree char *question =
        g_strdup_printf("empty kernel for %s, sandbox %d", compiler->cpu, settings->sandbox.enabled);
    return probe_cache_key(question, (const char *const *)files->pdata);
}

/* The first error that the compiler found in a source or header. NULL for a kill or a full disk, which may be
 * temporary. */
static char *find_source_error(const char *output)
{
    return text_find("^(\\S+(?:\\(\\d+\\)|:\\d+(?::\\d+)?): (?:fatal )?error:(?!.*No space).{1,300})",
                     output);
}

char *empty_kernel_explain(const ToolchainSettings *settings, const Toolkit *toolkit,
                           const Compiler *compiler, gboolean *permanent)
{
    g_autofree char *cache_key = make_cache_key(settings, toolkit, compiler);
    g_autoptr(json_t) kept = probe_cache_lookup(settings->folder, cache_key);
    g_autofree char *raw = kept ? g_strdup(json_string_value(kept)) : compile(settings, toolkit, compiler);
    if (!raw)
        return NULL;
    g_autofree char *output = g_utf8_make_valid(raw, -1);
    g_autofree char *error = find_source_error(output);
    *permanent = error != NULL;
    if (!kept && (error || !*output)) {
        kept = json_string(output);
        probe_cache_store(settings->folder, cache_key, kept);
    }
    if (!*output)
        return NULL;

    g_autofree char *minor = text_find("^#define __GLIBC_MINOR__ (\\d+)", output);
    g_autofree char *first_line = text_find("^([^#\\s].{0,300})", output);
    gboolean cross = platform_find(compiler->cpu) != platform_native();
    return g_strdup_printf("CUDA %s cannot compile an empty kernel with %s%s%s and its glibc%s%s (%s)",
                           toolkit->release, compiler->name, cross ? " for " : "", cross ? compiler->cpu : "",
                           minor ? " 2." : "", minor ? minor : "", error ? error : first_line);
}
