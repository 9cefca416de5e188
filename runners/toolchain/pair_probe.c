#include "runners/toolchain/pair_probe.h"

#include "matrix/model/text.h"
#include "runners/sandbox/root_fs.h"
#include "runners/system/fs.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

#include <unistd.h>

#define TOOLKIT_MOUNT "/opt/heddle/toolkit"
#define COMPILE_SECONDS 300

static const char PREAMBLE[] =
    "export PATH=$1 LC_ALL=C\n"
    "root=$2 headers=$3 target=$4; shift 4\n"
    "TMPDIR=$(mktemp -d \"$PWD/heddle-kernel-XXXXXX\") && export TMPDIR && cd \"$TMPDIR\" || exit\n"
    "trap 'rm -rf \"$TMPDIR\"' EXIT\n";

static void set_up_child(gpointer sandbox)
{
    sandbox_pass_filter(sandbox);
    alarm(COMPILE_SECONDS);
}

static RootFs root_of(const ToolchainSettings *settings)
{
    const Image *image = settings->image;
    return image ? root_fs_of_image(image->root, image->environment) : HOST_ROOT_FS;
}

static char *make_search_path(const ToolchainSettings *settings)
{
    GString *path = g_string_new(NULL);
    for (GStrv folder = settings->sandbox.path; folder && *folder; folder++)
        g_string_append_printf(path, "%s:", *folder);
    return g_string_free(g_string_append(path, root_of(settings).path), FALSE);
}

char *pair_probe_run(const ToolchainSettings *settings, const char *script, const Toolkit *toolkit,
                     const Compiler *compiler)
{
    const RootFs root_fs = root_of(settings);
    g_autoptr(Sandbox) sandbox = sandbox_new_in(&settings->sandbox, &root_fs);
    /* Not the user's TMPDIR, which steps do not use. A sandbox has an empty /dev/shm of its own. */
    const char *folder = settings->sandbox.enabled ? "/dev/shm" : "/tmp";
    g_autofree char *path = make_search_path(settings);
    const char *root = sandbox_mount(sandbox, MOUNT_READ_ONLY, toolkit->root, TOOLKIT_MOUNT);
    const char *compiler_root =
        compiler->root ? sandbox_mount(sandbox, MOUNT_READ_ONLY, compiler->root, COMPILER_MOUNT) : "/";
    g_autofree char *cxx = g_canonicalize_filename(compiler->cxx, compiler_root);
    g_autofree char *target = text_find("^targets/([^/]+)/", toolkit->include_dir);

    g_autofree char *whole = g_strconcat(PREAMBLE, script, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* An image's compiler may need this. */
    for (char *const *variable = root_fs.environment; variable && *variable; variable++)
        if (g_str_has_prefix(*variable, "LD_LIBRARY_PATH="))
            g_strv_builder_add_many(words, "/usr/bin/env", *variable, NULL);
    g_strv_builder_add_many(words, "/bin/bash", "-c", whole, "bash", path, root, toolkit->include_dir,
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
    return ran ? g_steal_pointer(&output) : NULL;
}

/* The answer changes with the programs, with the system's headers, with the headers that users patch, and
 * with what the sandbox shows. */
char *pair_probe_key(const ToolchainSettings *settings, const char *script, const Toolkit *toolkit,
                     const Compiler *compiler)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_build_filename(toolkit->root, "bin/nvcc", NULL));
    g_autofree char *include = g_build_filename(toolkit->root, toolkit->include_dir, NULL);
    g_ptr_array_add(files, g_strdup(include));
    g_auto(GStrv) headers = fs_glob(include, "crt/*");
    for (GStrv header = headers; *header; header++)
        g_ptr_array_add(files, g_strdup(*header));
    g_ptr_array_add(files, compiler_path(compiler, compiler->cxx));
    g_autofree char *cross_headers = g_build_filename("/usr", platform_other()->triple, "include", NULL);
    const char *folders[] = {"/usr/include", "/usr/local/include", cross_headers};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_ptr_array_add(files, g_build_filename(folders[i], "math.h", NULL));
        g_ptr_array_add(files, g_build_filename(folders[i], "c++", NULL));
    }
    g_ptr_array_add(files, g_strdup_printf("/usr/include/%s/bits/mathcalls.h", platform_native()->triple));
    if (settings->image)
        g_ptr_array_add(files, g_strdup(settings->image->root));
    g_ptr_array_add(files, NULL);
    g_autofree char *path = make_search_path(settings);
    g_autofree char *mounts =
        settings->sandbox.mounts ? g_strjoinv(":", settings->sandbox.mounts) : g_strdup("");
    g_autofree char *question = g_strdup_printf("%s for %s, sandbox %d, PATH %s, mounts %s", script,
                                                compiler->cpu, settings->sandbox.enabled, path, mounts);
    return probe_cache_key(question, (const char *const *)files->pdata);
}
