#include "runners/job/env/other_compilers.h"

#include "runners/job/env/wrapper_dir.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/sandbox_check.h"
#include "runners/shim/other_compiler.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"

#define REAL_COMPILERS WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_OTHER_COMPILERS

/* "g++-11", "x86_64-conda-linux-gnu-c++", "clang-18". The group is the CPU. has_compiler_name lists a part of
 * each name. */
static const char COMPILER_NAME[] =
    "^(?:([^-]+)-(?:\\w+-)?linux(?:-\\w+)?-)?"
    "(?:g?cc|[gc]\\+\\+|clang(?:\\+\\+)?|icp?[cx]|nvc(?:\\+\\+)?)(?:-[\\d.]+)?$";

typedef struct {
    const CellEnv *env;
    const char *shim;
    GRegex *compiler_name;
    GHashTable *names;   /* those found so far, which hide the same name later on PATH */
    GHashTable *covered; /* real paths */
    GHashTable *visited; /* folders, since /bin is often /usr/bin */
    char *own[2];        /* the real paths of the cell's C and C++ compilers, if they are the system's */
} Search;

/* A compiler for another CPU makes nothing that the label speaks of. clang may compile for any. */
static gboolean may_compile_for_cell(const Search *search, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(search->compiler_name, name, 0, &match))
        return FALSE;
    g_autofree char *cpu = g_match_info_fetch(match, 1);
    return strstr(name, "clang") ||
           (cpu && *cpu ? g_str_equal(cpu, search->env->compiler->cpu) : !search->env->cross);
}

/* The search names the files of packages and of a mounted compiler as the machine does, and all others as
 * steps do. */
static gboolean is_in_folder(const char *folder, const char *path)
{
    return folder && fs_contains(folder, path);
}

static char *resolve(const CellEnv *env, const char *path)
{
    return is_in_folder(env->job->inventory->packages_root, path) || is_in_folder(env->compiler->root, path)
               ? realpath(path, NULL)
               : sandbox_resolve(env->sandbox, path);
}

static void mount_shim_over(const Search *search, const char *real)
{
    const CellEnv *env = search->env;
    g_autofree char *packages =
        env->paths.packages ? realpath(env->job->inventory->packages_root, NULL) : NULL;
    gboolean packaged = packages && fs_contains(packages, real);
    g_autofree char *outside = packaged ? g_strdup(real) : sandbox_locate(env->sandbox, real);
    if (!outside || !g_file_test(outside, G_FILE_TEST_IS_REGULAR) ||
        !g_hash_table_add(search->covered, g_strdup(real)))
        return;
    g_autofree char *covered =
        packaged ? g_strconcat(env->paths.packages, real + strlen(packages), NULL) : g_strdup(real);
    g_autofree char *inside = g_strconcat(REAL_COMPILERS, covered, NULL);
    sandbox_mount(env->sandbox, MOUNT_READ_ONLY, outside, inside);
    sandbox_mount(env->sandbox, MOUNT_READ_ONLY, search->shim, covered);
}

static gboolean list_as_uncovered(const Search *search, const char *real, GError **error)
{
    g_autofree char *name = g_strconcat(WRAPPER_DIR_UNCOVERED, real, NULL);
    g_autofree char *path = g_build_filename(search->env->wrapper_dir, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    return workspace_make_folder(folder, error) && wrapper_dir_write_file(search->env, name, "", error);
}

/* The question takes a sandbox, and a compiler has many names. */
static gboolean allows_namespaces(void)
{
    static int answer = -1;
    return answer = answer < 0 ? sandbox_allows_namespaces() : answer;
}

/* The wrappers run the real file from another place, where only the system's gcc works unchanged. The shim
 * puts any other back for them, which takes a namespace. */
static gboolean cover_own(const Search *search, const char *real, GError **error)
{
    const CellEnv *env = search->env;
    gboolean runs_anywhere = env->compiler->family == COMPILER_GCC && g_str_has_prefix(real, "/usr/bin/");
    if (g_hash_table_contains(search->covered, real))
        return TRUE;
    if (!env->job->sandbox.enabled || !(runs_anywhere || allows_namespaces()))
        return list_as_uncovered(search, real, error);
    mount_shim_over(search, real);
    const char *link =
        g_strcmp0(real, search->own[0]) == 0 ? WRAPPER_DIR_COVERED_CC : WRAPPER_DIR_COVERED_CXX;
    return runs_anywhere || fs_symlink(env->wrapper_dir, link, real, error);
}

/* The cell's compiler under a further name, such as g++-12, or NULL if a step does not find that name on
 * PATH. */
static gboolean visit_own(const Search *search, const char *name, const char *real, GError **error)
{
    const CellEnv *env = search->env;
    if (!cover_own(search, real, error))
        return FALSE;
    /* In a cross cell, clang's own names stay the way to build a native tool. */
    if (!name || (env->compiler->flags && *env->compiler->flags))
        return TRUE;
    g_autofree char *link = g_build_filename("bin", name, NULL);
    return fs_symlink(env->wrapper_dir, link,
                      wrapper_dir_compiler_name(env->compiler, strstr(name, "++") != NULL), error);
}

static gboolean visit(const Search *search, const char *folder, const char *name, GError **error)
{
    const CellEnv *env = search->env;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *real = resolve(env, path);
    /* A link to a launcher such as ccache is no compiler. The compiler that it starts is found by itself. */
    if (!real || !may_compile_for_cell(search, real))
        return TRUE;
    gboolean is_found_on_path =
        g_hash_table_add(search->names, g_strdup(name)) && !wrapper_dir_has_compiler(env->compiler, name);

    if (g_strcmp0(real, search->own[0]) == 0 || g_strcmp0(real, search->own[1]) == 0)
        return visit_own(search, is_found_on_path ? name : NULL, real, error);
    if (env->job->sandbox.enabled) {
        mount_shim_over(search, real);
        return TRUE;
    }
    return list_as_uncovered(search, real, error) &&
           (!is_found_on_path ||
            wrapper_dir_write_shim_call(env, name, SHIM_OTHER_OPTION, path, NULL, error));
}

/* A folder may hold thousands of programs, so the expression sees only those that could match. */
static gboolean has_compiler_name(const Search *search, const char *name)
{
    static const char *const PARTS[] = {"cc", "++", "clang", "ic", "nvc"};
    for (gsize i = 0; i < G_N_ELEMENTS(PARTS); i++)
        if (strstr(name, PARTS[i]))
            return g_regex_match(search->compiler_name, name, 0, NULL);
    return FALSE;
}

static gboolean visit_folder(const Search *search, const char *folder, GError **error)
{
    const CellEnv *env = search->env;
    gboolean of_machine = !sandbox_root(env->sandbox)->folder || sandbox_shows(env->sandbox, folder) ||
                          is_in_folder(env->job->inventory->packages_root, folder);
    g_autofree char *outside =
        of_machine ? realpath(folder, NULL) : root_fs_locate(sandbox_root(env->sandbox), folder);
    if (!outside || !g_hash_table_add(search->visited, g_strdup(outside)))
        return TRUE;
    g_autoptr(GDir) programs = g_dir_open(outside, 0, NULL);
    for (const char *name; programs && (name = g_dir_read_name(programs));)
        if (has_compiler_name(search, name) && !visit(search, folder, name, error))
            return FALSE;
    return TRUE;
}

/* The folders on a step's PATH, and the bin of each that the operator mounts. */
static GStrv list_folders(const CellEnv *env)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autofree char *packaged =
        env->paths.packages ? g_build_filename(env->job->inventory->packages_root, "bin", NULL) : NULL;
    if (packaged)
        g_strv_builder_add(folders, packaged);
    for (GStrv folder = env->job->sandbox.path; folder && *folder; folder++)
        g_strv_builder_add(folders, *folder);
    g_auto(GStrv) system = g_strsplit(sandbox_root(env->sandbox)->path, ":", 0);
    g_strv_builder_addv(folders, (const char **)system);
    /* An image's PATH may lack it. */
    g_strv_builder_add(folders, "/usr/bin");
    for (GStrv mount = env->job->sandbox.mounts; env->job->sandbox.enabled && mount && *mount; mount++) {
        g_autofree char *programs = g_build_filename(*mount, "bin", NULL);
        g_strv_builder_add(folders, programs);
    }
    return g_strv_builder_end(folders);
}

static char *real_path_of(const CellEnv *env, const char *program)
{
    const Compiler *compiler = env->compiler;
    g_autofree char *path = g_canonicalize_filename(program, compiler->root ? compiler->root : "/");
    return resolve(env, path);
}

gboolean other_compilers_cover(const CellEnv *env, const char *shim, GError **error)
{
    g_autoptr(GRegex) compiler_name = g_regex_new(COMPILER_NAME, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) covered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *cc = real_path_of(env, env->compiler->cc);
    g_autofree char *cxx = real_path_of(env, env->compiler->cxx);
    const Search search = {env, shim, compiler_name, names, covered, visited, {cc, cxx}};
    g_autofree char *programs = g_build_filename(env->wrapper_dir, "bin", NULL);
    g_autofree char *mount_point = g_build_filename(env->wrapper_dir, WRAPPER_DIR_OTHER_COMPILERS, NULL);
    if (!workspace_make_folder(programs, error) || !workspace_make_folder(mount_point, error))
        return FALSE;
    sandbox_add_mount_folder(env->sandbox, REAL_COMPILERS);
    g_auto(GStrv) folders = list_folders(env);
    for (GStrv folder = folders; *folder; folder++)
        if (!visit_folder(&search, *folder, error))
            return FALSE;
    return TRUE;
}

GStrv other_compilers_add_redirect(const CellEnv *env)
{
    GStrv environment = g_strdupv(env->environment);
    /* LD_PRELOAD cannot name a path with a space or a colon. */
    if (!fs_exists(env->wrapper_dir, WRAPPER_DIR_UNCOVERED) || strpbrk(env->paths.cuda, " :"))
        return environment;
    g_autofree char *library = g_build_filename(env->paths.cuda, VIEW_REDIRECT, NULL);
    g_autofree char *libraries = g_strjoin(":", library, g_environ_getenv(environment, "LD_PRELOAD"), NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", libraries, TRUE);
}
