#include "runners/job/steps/system_files.h"

#include "matrix/model/each.h"
#include "runners/job/env/hide_host_cuda.h"
#include "runners/system/fs.h"

#define HEADER_FOLDERS "/usr/{,local/}include/{,*-linux-gnu/}"
#define LIBRARY_FOLDERS "/usr/{,local/}{lib,lib64,lib/*-linux-gnu}/"

/* A path of the machine's, and not the end of a path in the sysroot. */
static const char SYSTEM_PATH[] =
    "(?<![\\w./-])(/usr(/local)?/include/[\\w./+-]+|(/usr(/local)?)?/lib[\\w./-]*/lib[\\w+-]+\\.(so|a)\\b)";

static char *first_match(const RootFs *root, const char *pattern)
{
    const char *folder = root->folder ? root->folder : "/";
    g_auto(GStrv) found = fs_glob(folder, pattern + 1);
    for (GStrv outside = found; *outside; outside++) {
        g_autofree char *path = g_canonicalize_filename(*outside + strlen(folder), "/");
        g_autofree char *real = root_fs_resolve(root, path);
        if (real)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static gboolean has_own_sysroot(const Compiler *compiler)
{
    g_autoptr(GDir) folder = compiler->root ? g_dir_open(compiler->root, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *headers = g_build_filename(compiler->root, name, "sysroot/usr/include", NULL);
        if (g_file_test(headers, G_FILE_TEST_IS_DIR))
            return TRUE;
    }
    return FALSE;
}

/* Build systems write a package's name in any case: ZLIB, zlib.pc. */
static char *glob_ignoring_case(const char *name)
{
    GString *pattern = g_string_new(NULL);
    for (const char *c = name; *c; c++)
        g_string_append_printf(pattern, "[%c%c]", g_ascii_tolower(*c), g_ascii_toupper(*c));
    return g_string_free(pattern, FALSE);
}

static char *find_missing_file(const RootFs *root, Category category, const char *name)
{
    /* The machine's CUDA is hidden from every cell on purpose. */
    if (!g_regex_match_simple("^\\w[\\w.+/-]*$", name, G_REGEX_RAW, 0) || strstr(name, "..") ||
        hide_host_cuda_covers(name))
        return NULL;
    g_autofree char *any_case = glob_ignoring_case(name);
    g_autofree char *pattern =
        category == CATEGORY_MISSING_HEADER
            ? g_strconcat(HEADER_FOLDERS, name, NULL)
            : g_strdup_printf(LIBRARY_FOLDERS "{lib%s.so,lib%s.a,pkgconfig/%s.pc,cmake/%s}", any_case,
                              any_case, any_case, any_case);
    return first_match(root, pattern);
}

static char *find_named_file(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(SYSTEM_PATH, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

static char *find_file(const RootFs *root, const Failure *failure)
{
    switch (failure->category) {
    case CATEGORY_MISSING_HEADER:
    case CATEGORY_MISSING_DEPENDENCY:
        return failure->missing ? find_missing_file(root, failure->category, failure->missing) : NULL;
    case CATEGORY_COMPILE_ERROR:
    case CATEGORY_REDEFINITION:
    case CATEGORY_TOOLCHAIN_MISMATCH:
    case CATEGORY_UNSUPPORTED_HOST_COMPILER:
    case CATEGORY_LINK_ERROR:
        return find_named_file(failure->text);
    default:
        return NULL;
    }
}

UnusableFile system_files_find_unusable(const CellEnv *env, const GPtrArray *failures)
{
    if (failures->len == 0 || !env->compiler || !has_own_sysroot(env->compiler))
        return (UnusableFile){0};
    EACH (const Failure, failure, failures) {
        char *path = find_file(sandbox_root(env->sandbox), failure);
        if (path)
            return (UnusableFile){path, failure->line};
    }
    return (UnusableFile){0};
}
