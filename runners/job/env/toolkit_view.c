#include "runners/job/env/toolkit_view.h"

#include "runners/job/workspace.h"
#include "runners/shim/device_code.h"
#include "runners/shim/device_link.h"
#include "runners/shim/other_compiler.h"
#include "runners/shim/second_ptxas.h"
#include "runners/shim/shim.h"
#include "runners/shim/unmarked_spills.h"
#include "runners/system/fs.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <utime.h>

#define UNUSED_SECONDS (30L * 24 * 60 * 60)

/* These entries are made in the view, not linked. nvcc puts its own bin/ first on PATH, so a host compiler in
 * that folder would be used in place of the cell's. */
static const char *const OWN_TOP_ENTRIES[] = {"bin",         "targets",          "include",    "lib",
                                              "lib64",       "conda-meta",       VIEW_PRELOAD, VIEW_REALPATH,
                                              VIEW_REDIRECT, VIEW_CLANG_HEADERS, NULL};
static const char *const HIDDEN_PROGRAMS[] = {"nvcc",  "cc",      "c++",     "cpp",  "gcc", "g++",
                                              "clang", "clang++", FATBINARY, NVLINK, PTXAS, NULL};

static gboolean make_link(const char *folder, const char *name, const char *base, const char *target,
                          GError **error)
{
    g_autoptr(GFile) link = g_file_new_build_filename(folder, name, NULL);
    g_autofree char *destination = g_build_filename(base, target, NULL);
    return g_file_make_symbolic_link(link, destination, NULL, error);
}

static gboolean link_entries(const ToolkitView *view, const char *folder, const char *part,
                             const char *const *except, GError **error)
{
    g_autofree char *real = g_build_filename(view->toolkit->root, part, NULL);
    g_autofree char *seen = g_build_filename(view->root, part, NULL);
    g_autofree char *links = g_build_filename(folder, part, NULL);
    g_autoptr(GDir) entries = g_dir_open(real, 0, error);
    if (!entries || !workspace_make_folder(links, error))
        return FALSE;
    for (const char *name; (name = g_dir_read_name(entries));)
        if (!g_strv_contains(except, name) && !make_link(links, name, seen, name, error))
            return FALSE;
    return TRUE;
}

static gboolean make_target(const ToolkitView *view, const char *folder, const char *cpu, GError **error)
{
    gboolean cross = !g_str_equal(cpu, view->native_cpu);
    g_autofree char *cross_headers =
        cross ? g_build_filename(view->toolkit->cross_dir, "include", NULL) : NULL;
    gboolean own_headers = cross && g_file_test(cross_headers, G_FILE_TEST_IS_DIR);
    g_autofree char *target = g_build_filename(folder, "targets", platform_find(cpu)->targets[0], NULL);

    return workspace_make_folder(target, error) &&
           make_link(target, "include", own_headers ? view->cross_dir : view->root,
                     own_headers ? "include" : view->toolkit->include_dir, error) &&
           make_link(target, "lib", cross ? view->cross_dir : view->root,
                     cross ? "lib" : view->toolkit->lib_dir, error) &&
           /* conda's nvcc looks for these two here. */
           make_link(target, "bin", "../..", "bin", error) &&
           make_link(target, "nvvm", "../..", "nvvm", error) &&
           /* CMake 3.25 knows server Arm by this name only. */
           (!g_str_equal(cpu, "aarch64") ||
            make_link(folder, "targets/aarch64-linux", ".", platform_find(cpu)->targets[0], error));
}

static gboolean write_program(const char *folder, const char *name, const char *resource, GError **error)
{
    g_autoptr(GBytes) program = g_resources_lookup_data(resource, 0, error);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return program &&
           g_file_set_contents_full(path, g_bytes_get_data(program, NULL), (gssize)g_bytes_get_size(program),
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0755, error);
}

static gboolean write_shim(const char *folder, GError **error)
{
    return write_program(folder, "bin/nvcc", "/heddle/build/shim", error) &&
           write_program(folder, VIEW_PRELOAD, "/heddle/build/preload.so", error) &&
           write_program(folder, VIEW_REDIRECT, "/heddle/build/redirect.so", error) &&
           write_program(folder, VIEW_REALPATH, "/heddle/build/realpath.so", error);
}

gboolean toolkit_view_make_empty(const char *folder, GError **error)
{
    g_autofree char *programs = g_build_filename(folder, "bin", NULL);
    return workspace_make_folder(programs, error) && write_shim(folder, error);
}

static gboolean write_clang_headers(const char *folder, GError **error)
{
    g_autofree char *headers = g_build_filename(folder, VIEW_CLANG_HEADERS, NULL);
    g_autofree char *header = g_build_filename(headers, CLANG_CURAND_HEADER, NULL);
    return workspace_make_folder(headers, error) &&
           g_file_set_contents_full(header, "", 0, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

/* Each version of Heddle and of a toolkit has its own view. */
static void remove_unused(const char *shared_folder)
{
    g_auto(GStrv) views = fs_glob(shared_folder, "*");
    for (GStrv view = views; *view; view++) {
        GStatBuf status;
        /* Rename first, so that a partly removed view is never left under its name. */
        g_autofree char *bin = g_strconcat(*view, "-old", NULL);
        if (g_stat(*view, &status) == 0 && time(NULL) - status.st_mtime > UNUSED_SECONDS &&
            rename(*view, bin) == 0)
            workspace_remove(bin);
    }
}

/* Makes the view under another name first, so that a job never sees an incomplete view. */
char *toolkit_view_share(const ToolkitView *view, const char *shared_folder)
{
    const Toolkit *toolkit = view->toolkit;
    g_autofree char *programs = g_build_filename(toolkit->root, "bin", NULL);
    g_autofree char *layout =
        g_strjoin(" ", view->cpu, view->root, toolkit->include_dir, toolkit->lib_dir, NULL);
    g_autofree char *name =
        probe_cache_key(layout, (const char *[]){"/proc/self/exe", toolkit->root, programs,
                                                 view->cross_dir ? toolkit->cross_dir : NULL, NULL});
    g_autofree char *folder = g_build_filename(shared_folder, name, NULL);
    g_autofree char *draft = g_strconcat(folder, "-XXXXXX", NULL);
    if (utime(folder, NULL) == 0)
        return g_steal_pointer(&folder);
    remove_unused(shared_folder);
    if (workspace_make_folder(shared_folder, NULL) && g_mkdtemp(draft) &&
        (!toolkit_view_make(view, draft, NULL) || rename(draft, folder) != 0))
        workspace_remove(draft);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&folder) : NULL;
}

static gboolean marks_spills(const Toolkit *toolkit)
{
    char *dot;
    guint64 major = g_ascii_strtoull(toolkit->release, &dot, 10);
    return major * 10 + (*dot ? g_ascii_strtoull(dot + 1, NULL, 10) : 0) >= FIRST_VERSION_THAT_MARKS_SPILLS;
}

/* If `wrapped` is set, the shim stands in for the tool. */
static gboolean link_tool(const ToolkitView *view, const char *folder, const char *path, gboolean wrapped,
                          GError **error)
{
    return !fs_exists(view->toolkit->root, path) ||
           make_link(folder, path, wrapped ? "." : view->root, wrapped ? "nvcc" : path, error);
}

gboolean toolkit_view_make(const ToolkitView *view, const char *folder, GError **error)
{
    g_autofree char *target = g_build_filename("targets", platform_find(view->cpu)->targets[0], NULL);
    return link_entries(view, folder, "", OWN_TOP_ENTRIES, error) &&
           link_entries(view, folder, "bin", HIDDEN_PROGRAMS, error) && write_shim(folder, error) &&
           write_clang_headers(folder, error) && link_tool(view, folder, "bin/" FATBINARY, TRUE, error) &&
           link_tool(view, folder, "bin/" NVLINK, TRUE, error) &&
           link_tool(view, folder, "bin/" PTXAS, !marks_spills(view->toolkit), error) &&
           make_target(view, folder, view->native_cpu, error) &&
           (!view->cross_dir || make_target(view, folder, view->cpu, error)) &&
           make_link(folder, "include", target, "include", error) &&
           make_link(folder, "lib", target, "lib", error) && make_link(folder, "lib64", target, "lib", error);
}
