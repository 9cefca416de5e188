#include "runners/sandbox/host_program.h"

#include "runners/system/subprocess.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#define LIST_SECONDS 60

static const char *find_loader(void)
{
    Dl_info loader = {0};
    dladdr(GSIZE_TO_POINTER(getauxval(AT_BASE)), &loader); // NOLINT(performance-no-int-to-ptr)
    return loader.dli_fname;
}

static const char *mount_in(Sandbox *sandbox, const char *path, const char *folder)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *inside = g_build_filename(folder, name, NULL);
    return sandbox_mount(sandbox, MOUNT_READ_ONLY, path, inside);
}

/* Returns how many there are. A static program has none. */
static guint mount_libraries(Sandbox *sandbox, const char *program, const char *inside)
{
    g_auto(GStrv) environment = sandbox_outer_environment();
    g_autofree char *listed = subprocess_run_with((const char *[]){find_loader(), "--list", program, NULL},
                                                  environment, LIST_SECONDS, NULL);
    g_autoptr(GRegex) library =
        g_regex_new("^\\s*[^/\\s]+ => (/.+) \\(0x", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint count = 0;
    for (g_regex_match(library, listed ? listed : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL), count++) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        mount_in(sandbox, path, inside);
    }
    return count;
}

GStrv host_program_mount(Sandbox *sandbox, const char *program, const char *inside)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    sandbox_add_mount_folder(sandbox, inside);
    if (mount_libraries(sandbox, program, inside) > 0)
        g_strv_builder_add_many(words, mount_in(sandbox, find_loader(), inside), "--library-path", inside,
                                NULL);
    g_strv_builder_add(words, mount_in(sandbox, program, inside));
    return g_strv_builder_end(words);
}
