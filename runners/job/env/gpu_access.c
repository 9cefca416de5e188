#include "runners/job/env/gpu_access.h"

#include "matrix/model/error.h"
#include "runners/gpu/card_sandbox.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"
#include "runners/toolchain/toolchains.h"

#include <unistd.h>

#define WRAPPER_DIR_SANITIZER "sanitizer"
#define SANITIZER "compute-sanitizer"

static CardSandbox card_sandbox_of(const CellEnv *env, const GPtrArray *cards)
{
    return (CardSandbox){env->sandbox,           env->job->sandbox.enabled, env->wrapper_dir,
                         env->paths.wrapper_dir, env->paths.cuda,           cards};
}

gboolean gpu_access_open(CellEnv *env, const GPtrArray *cards, GError **error)
{
    CardSandbox target = card_sandbox_of(env, cards);
    g_autofree char *uuids = card_sandbox_uuids(&target), *driver = card_sandbox_libraries(&target);
    const char *others = g_environ_getenv(env->environment, "LD_LIBRARY_PATH");
    /* An image may have a libcuda for forward compatibility, or a stub, on its own library path. */
    g_autofree char *search = !others || !*others                  ? g_strdup(driver)
                              : sandbox_root(env->sandbox)->folder ? g_strconcat(driver, ":", others, NULL)
                                                                   : g_strconcat(others, ":", driver, NULL);
    cell_env_set_variable(env, "CUDA_VISIBLE_DEVICES", uuids);
    cell_env_set_variable(env, "LD_LIBRARY_PATH", search);
    return card_sandbox_open(&target, error);
}

TrialDiagnosis gpu_access_run_trial(const CellEnv *env, const GPtrArray *cards)
{
    CardSandbox target = card_sandbox_of(env, cards);
    return card_sandbox_run_trial(&target);
}

/* The driver, or one of sandbox.mounts, may be mounted below a writable folder. There a step could break the
 * path to the mount. */
TrialDiagnosis gpu_access_run_trial_again(CellEnv *env, const GPtrArray *cards)
{
    static const char *const WRITABLE[] = {SOURCE_MOUNT, HOME_MOUNT, "/tmp"};
    for (gsize i = 0; i < G_N_ELEMENTS(WRITABLE); i++) {
        g_autofree char *empty = g_build_filename(env->wrapper_dir, "empty", WRITABLE[i], NULL);
        if (fs_make_folder(empty, NULL))
            sandbox_mount(env->sandbox, MOUNT_WRITABLE, empty, WRITABLE[i]);
    }
    return gpu_access_run_trial(env, cards);
}

/* The real program behind PREFIX/bin/compute-sanitizer, which is often a script; or NULL. */
static char *sanitizer_under(const RootFs *root, const char *prefix)
{
    static const char *const LOCATIONS[] = {SANITIZER "/" SANITIZER, "bin/" SANITIZER};
    for (gsize i = 0; prefix && i < G_N_ELEMENTS(LOCATIONS); i++) {
        g_autofree char *path = g_build_filename(prefix, LOCATIONS[i], NULL);
        g_autofree char *real = root_fs_resolve_outside(root, path);
        if (real && g_file_test(real, G_FILE_TEST_IS_REGULAR) && access(real, X_OK) == 0)
            return g_steal_pointer(&real);
    }
    return NULL;
}

static char *sanitizer_beside(const char *program)
{
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *prefix = real ? g_canonicalize_filename("../..", real) : NULL;
    return sanitizer_under(&HOST_ROOT_FS, prefix);
}

/* compute-sanitizer talks to the driver and not to the toolkit, so another toolkit's copy works too. */
static char *find_sanitizer(const CellEnv *env)
{
    char *found = sanitizer_under(&HOST_ROOT_FS, env->job->inventory->packages_root);
    if (!found)
        found = sanitizer_under(sandbox_root(env->sandbox), env->toolkit->root);
    g_autofree char *on_path = g_find_program_in_path(SANITIZER);
    if (!found)
        found = sanitizer_beside(on_path);
    g_auto(GStrv) others = toolchains_find_every_nvcc();
    for (GStrv nvcc = others; !found && *nvcc; nvcc++)
        found = sanitizer_beside(*nvcc);
    return found;
}

gboolean gpu_access_add_sanitizer(CellEnv *env, const char *tool, GError **error)
{
    g_autofree char *program = find_sanitizer(env);
    if (!program)
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "`sanitizer: %s` needs " SANITIZER ", which is neither in %s nor on PATH; add "
            "cuda-sanitizer-api to the recipe's `packages`, or install NVIDIA's cuda-sanitizer package",
            tool, env->toolkit->name);
    /* compute-sanitizer loads libraries from its own folder. */
    g_autofree char *folder = g_path_get_dirname(program), *name = g_path_get_basename(program);
    const char *seen = folder;
    if (!sandbox_shows(env->sandbox, folder) &&
        !cell_env_attach(env, folder, WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_SANITIZER, &seen, error))
        return FALSE;
    g_autofree char *inside = g_build_filename(seen, name, NULL);
    env->command_prefix = g_strdupv((char *[]){inside, "--tool", (char *)tool, "--target-processes", "all",
                                               "--error-exitcode", "86", NULL});
    return TRUE;
}
