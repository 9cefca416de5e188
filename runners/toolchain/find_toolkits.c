/* Searches the usual locations for CUDA toolkits. */
#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/toolchain/toolchains.h"
#include "runners/toolchain/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

/* Each pattern starts in the folder that the variable names, or in / if the row has no variable. */
static const struct {
    const char *variable;
    const char *pattern;
} LOCATIONS[] = {
    {"CUDA_HOME", "."},
    {"CUDA_PATH", "."},
    {NULL, "usr/local/cuda"},
    {"PATH", NULL},
    {NULL, "usr/local/cuda*"},
    {NULL, "opt/{,nvidia/}cuda*"},
    {NULL, "opt/cuda/[0-9]*"},
    {NULL, "opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*"},
    {"CONDA_PREFIX", "."},
    {"MAMBA_ROOT_PREFIX", "envs/*"},
    {"HOME", "{.conda,.local/share/mamba,micromamba,miniforge3,mambaforge,miniconda3,anaconda3}/envs/*"},
    {NULL, "opt/conda{,/envs/*}"},
    {NULL, "usr/" DEBIAN_TOOLKIT},
};

/* Adds the program unless it was already found under another name. */
static void add_nvcc(GPtrArray *found, GHashTable *seen, const char *folder, const char *relative)
{
    g_autofree char *nvcc = g_canonicalize_filename(relative, folder);
    char *real = g_file_test(nvcc, G_FILE_TEST_IS_REGULAR) && g_file_test(nvcc, G_FILE_TEST_IS_EXECUTABLE)
                     ? realpath(nvcc, NULL)
                     : NULL;
    if (real && g_hash_table_add(seen, real))
        g_ptr_array_add(found, g_steal_pointer(&nvcc));
}

static void search_path(GPtrArray *found, GHashTable *seen, const char *path)
{
    g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (g_path_is_absolute(*folder))
            add_nvcc(found, seen, *folder, "nvcc");
}

static GStrv find_nvccs(gboolean path_first)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    if (path_first)
        search_path(found, seen, g_getenv("PATH"));

    for (gsize i = 0; i < G_N_ELEMENTS(LOCATIONS); i++) {
        const char *base = LOCATIONS[i].variable ? g_getenv(LOCATIONS[i].variable) : "/";
        if (!LOCATIONS[i].pattern) {
            search_path(found, seen, base);
        } else if (base && g_path_is_absolute(base)) {
            g_auto(GStrv) roots = fs_glob(base, LOCATIONS[i].pattern);
            for (guint newest = g_strv_length(roots); newest > 0; newest--)
                add_nvcc(found, seen, roots[newest - 1], "bin/nvcc");
        }
    }
    search_path(found, seen, "/usr/local/bin:/usr/bin");
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, FALSE);
}

GStrv toolchains_find_every_nvcc(void)
{
    return find_nvccs(TRUE);
}

/* The nvcc that a wrapper script names, or NULL. */
static char *wrapped_nvcc(const char *path)
{
    char start[4096] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    gboolean is_script = fread(start, 1, sizeof start - 1, file) > 2 && g_str_has_prefix(start, "#!");
    fclose(file);
    return is_script ? text_find("^[^#\\n]*?(?<![^\\s\"'])(/[^\\s\"']*/bin/nvcc)\\b", start) : NULL;
}

char *toolkit_root_of(const char *nvcc)
{
    g_autofree char *wrapped = wrapped_nvcc(nvcc);
    g_autofree char *real = realpath(wrapped ? wrapped : nvcc, NULL);
    return text_find("^(.+)/bin/nvcc$", real);
}

GStrv toolkit_find_roots(void)
{
    g_auto(GStrv) nvccs = find_nvccs(FALSE);
    GPtrArray *roots = g_ptr_array_new();
    for (char **nvcc = nvccs; *nvcc; nvcc++) {
        g_autofree char *root = toolkit_root_of(*nvcc);
        if (root && !g_ptr_array_find_with_equal_func(roots, root, g_str_equal, NULL))
            g_ptr_array_add(roots, g_steal_pointer(&root));
    }
    g_ptr_array_add(roots, NULL);
    return (GStrv)g_ptr_array_free(roots, FALSE);
}
