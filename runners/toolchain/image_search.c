#include "runners/toolchain/image_search.h"

#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/host_tools.h"
#include "runners/toolchain/toolchains.h"
#include "runners/toolchain/toolkit.h"

/* Folders that hold a toolkit, or its runtime, and nothing else. A conda prefix is not one of them. */
#define TOOLKIT_FOLDERS \
    "{usr/local/cuda*,opt/{,nvidia/}cuda*,opt/cuda/[0-9]*,opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*}"
#define TOOLKIT_FILES "{bin/nvcc,include/cuda_runtime.h,{lib,lib64,targets/*/lib}/libcudart*,compat/libcuda*}"

static void find_toolkits(Inventory *found)
{
    g_auto(GStrv) roots = toolkit_find_roots();
    for (GStrv root = roots; *root; root++) {
        g_autoptr(Toolkit) toolkit = toolkit_probe(IMAGE_SEARCH_SCRATCH, *root, NULL);
        if (toolkit && !inventory_find_toolkit(found, toolkit->release))
            g_ptr_array_add(found->toolkits, g_steal_pointer(&toolkit));
    }
}

static void add_real_path(GStrvBuilder *paths, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (real)
        g_strv_builder_add(paths, real);
}

static GStrv find_cuda(void)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) folders = fs_glob("/", TOOLKIT_FOLDERS), nvccs = toolchains_find_every_nvcc();
    for (GStrv folder = folders; *folder; folder++) {
        g_auto(GStrv) files = fs_glob(*folder, TOOLKIT_FILES);
        if (*files)
            add_real_path(paths, *folder);
    }
    for (GStrv nvcc = nvccs; *nvcc; nvcc++)
        add_real_path(paths, *nvcc);
    return g_strv_builder_end(paths);
}

static void make_absolute(const Compiler *compiler, char **path)
{
    g_autofree char *relative = *path;
    *path = compiler_path(compiler, relative);
}

static void add_compilers(Inventory *found, const char *prefix)
{
    g_autofree char *real = realpath(prefix, NULL);
    g_autoptr(GPtrArray) compilers = real ? compilers_in(IMAGE_SEARCH_SCRATCH, real) : g_ptr_array_new();
    while (compilers->len > 0) {
        g_autoptr(Compiler) compiler = g_ptr_array_steal_index(compilers, 0);
        if (!g_str_equal(compiler->cpu, found->cpu) ||
            inventory_find_compiler(found, compiler->name, compiler->cpu))
            continue;
        make_absolute(compiler, &compiler->cc);
        make_absolute(compiler, &compiler->cxx);
        make_absolute(compiler, &compiler->binutils);
        /* The flags are for a compiler that is mounted in another place. */
        g_clear_pointer(&compiler->flags, g_strfreev);
        g_clear_pointer(&compiler->root, g_free);
        g_ptr_array_add(found->compilers, g_steal_pointer(&compiler));
    }
}

/* manylinux, for example, puts a newer gcc first on its PATH. */
static void find_compilers(Inventory *found, GStrv path)
{
    for (GStrv folder = path; *folder; folder++) {
        g_autofree char *real = realpath(*folder, NULL);
        g_autofree char *prefix = text_find("^(.+)/bin$", real);
        if (prefix)
            add_compilers(found, prefix);
    }
    g_auto(GStrv) prefixes = fs_glob("/", COMPILER_PREFIXES);
    for (GStrv prefix = prefixes; *prefix; prefix++)
        add_compilers(found, *prefix);
    if (found->compilers->len == 0)
        return;
    g_autofree char *cc = g_find_program_in_path("cc");
    char *name = cc ? compiler_name_of(IMAGE_SEARCH_SCRATCH, cc) : NULL;
    found->default_compiler = name ? name : g_strdup(((const Compiler *)found->compilers->pdata[0])->name);
}

/* This process has the machine's glibc. */
static GStrv find_tools(GStrv path)
{
    GStrv tools = host_tools(IMAGE_SEARCH_SCRATCH, &(SandboxSettings){.path = path});
    g_autofree char *said =
        subprocess_run((const char *[]){"/usr/bin/getconf", "GNU_LIBC_VERSION", NULL}, NULL);
    g_autofree char *glibc = text_find("^glibc (\\S+)", said);
    return glibc ? g_environ_setenv(tools, "glibc", glibc, TRUE) : g_environ_unsetenv(tools, "glibc");
}

json_t *image_search(void)
{
    g_autoptr(Inventory) found = inventory_new(platform_native()->cpu);
    g_auto(GStrv) path = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", 0);
    find_toolkits(found);
    find_compilers(found, path);
    found->image_cuda = find_cuda();
    found->host_tools = find_tools(path);
    return inventory_to_json(found);
}
