#include "runners/job/env/cell_env.h"

#include "runners/job/env/compile_cache.h"
#include "runners/job/env/hide_host_cuda.h"
#include "runners/job/env/other_compilers.h"
#include "runners/job/env/toolkit_view.h"
#include "runners/job/env/variables.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/job/input_workspace.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/supervise.h"
#include "runners/shim/device_code.h"
#include "runners/shim/shim.h"

#include <gio/gio.h>

/* The folder in the workspace that holds the environment's own files. */
#define ENV_FOLDER "env"
#define WRAPPER_FOLDER ENV_FOLDER "/wrappers"

static const char *mount_own(CellEnv *env, MountKind kind, const char *name, const char *inside)
{
    g_autofree char *path = g_build_filename(env->workspace, name, NULL);
    return sandbox_mount(env->sandbox, kind, path, inside);
}

static gboolean mount_workspace(CellEnv *env, GError **error)
{
    static const char *const FOLDERS[] = {WORKSPACE_HOME, CELL_ENV_TEMPORARY,
                                          WRAPPER_FOLDER "/" WRAPPER_DIR_TEMPORARY,
                                          WRAPPER_FOLDER "/" WRAPPER_DIR_DEVICE_CODE};
    for (gsize i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *folder = g_build_filename(env->workspace, FOLDERS[i], NULL);
        if (!workspace_make_folder(folder, error))
            return FALSE;
    }
    env->paths = (CellEnvPaths){
        .source = mount_own(env, MOUNT_WRITABLE, WORKSPACE_SOURCE, SOURCE_MOUNT),
        .home = mount_own(env, MOUNT_WRITABLE, WORKSPACE_HOME, HOME_MOUNT),
        .temporary = mount_own(env, MOUNT_WRITABLE, CELL_ENV_TEMPORARY, "/tmp"),
    };
    env->paths.wrapper_dir = mount_own(env, MOUNT_READ_ONLY, WRAPPER_FOLDER, WRAPPER_DIR_MOUNT);
    mount_own(env, MOUNT_WRITABLE, WRAPPER_FOLDER "/" WRAPPER_DIR_RECORDS,
              WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_RECORDS);
    mount_own(env, MOUNT_WRITABLE, WRAPPER_FOLDER "/" WRAPPER_DIR_DEVICE_CODE,
              WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_DEVICE_CODE);
    mount_own(env, MOUNT_READ_ONLY, WRAPPER_FOLDER "/passwd", "/etc/passwd");
    mount_own(env, MOUNT_READ_ONLY, WRAPPER_FOLDER "/group", "/etc/group");
    mount_own(env, MOUNT_READ_ONLY, WRAPPER_FOLDER "/hosts", "/etc/hosts");
    env->project = g_build_filename(env->paths.source, env->job->source->subdirectory, NULL);
    return TRUE;
}

gboolean cell_env_attach(CellEnv *env, const char *folder, const char *inside, const char **seen,
                         GError **error)
{
    if (!folder)
        return TRUE;
    *seen = sandbox_mount(env->sandbox, MOUNT_READ_ONLY, folder, inside);
    g_autoptr(GFile) entry =
        g_file_new_build_filename(env->wrapper_dir, inside + strlen(WRAPPER_DIR_MOUNT), NULL);
    return env->job->sandbox.enabled ? g_file_make_directory(entry, NULL, error)
                                     : g_file_make_symbolic_link(entry, folder, NULL, error);
}

static gboolean mount_view(CellEnv *env, const ToolkitView *view, GError **error)
{
    const Job *job = env->job;
    g_autofree char *shared_folder =
        job->cache.size && job->sandbox.enabled
            ? g_build_filename(job->cache.node_folder ?: job->cache.folder, "views", NULL)
            : NULL;
    g_autofree char *folder = shared_folder ? toolkit_view_share(view, shared_folder) : NULL;
    if (!folder) {
        folder = g_build_filename(env->workspace, ENV_FOLDER "/cuda", NULL);
        if (!toolkit_view_make(view, folder, error))
            return FALSE;
    }
    env->paths.cuda = sandbox_mount(env->sandbox, MOUNT_READ_ONLY, folder, VIEW_MOUNT);
    g_autofree char *shim = g_build_filename(folder, "bin/nvcc", NULL);
    return hide_host_cuda(env, shim, error) && other_compilers_cover(env, shim, error);
}

/* With no toolkit, the shim goes where no build looks for an nvcc, and the machine's own nvccs cannot run. */
static gboolean mount_empty_view(CellEnv *env, GError **error)
{
    g_autofree char *folder = g_build_filename(env->workspace, ENV_FOLDER "/shim", NULL);
    g_autofree char *shim = g_build_filename(folder, "bin/nvcc", NULL);
    g_autofree char *empty = g_build_filename(folder, "no-nvcc", NULL);
    return toolkit_view_make_empty(folder, error) &&
           g_file_set_contents_full(empty, "", 0, G_FILE_SET_CONTENTS_NONE, 0, error) &&
           cell_env_attach(env, folder, WRAPPER_DIR_MOUNT "/shim", &env->paths.cuda, error) &&
           hide_host_cuda(env, empty, error) && other_compilers_cover(env, shim, error);
}

static gboolean mount_toolchain(CellEnv *env, GError **error)
{
    const Inventory *inventory = env->job->inventory;
    ToolkitView view = {.toolkit = env->toolkit, .native_cpu = inventory->cpu, .cpu = env->compiler->cpu};
    return cell_env_attach(env, env->toolkit ? env->toolkit->root : NULL,
                           WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TOOLKIT, &view.root, error) &&
           cell_env_attach(env, env->toolkit && env->cross ? env->toolkit->cross_dir : NULL,
                           WRAPPER_DIR_MOUNT "/cross", &view.cross_dir, error) &&
           cell_env_attach(env, env->compiler->root, COMPILER_MOUNT, &env->paths.compiler, error) &&
           cell_env_attach(env, inventory->packages_root, PACKAGES_MOUNT, &env->paths.packages, error) &&
           (env->toolkit ? mount_view(env, &view, error) : mount_empty_view(env, error));
}

void cell_env_set_variable(CellEnv *env, const char *name, const char *value)
{
    env->environment = g_environ_setenv(env->environment, name, value, TRUE);
}

/* A mount cannot remove the machine's nvcc, and bash's `command -v` finds even a file that cannot run. bash
 * does not take EXECIGNORE from its environment. */
static gboolean hide_nvcc_from_bash(CellEnv *env, GError **error)
{
    g_autofree char *path = g_build_filename(env->paths.wrapper_dir, "bash-env", NULL);
    env->environment = g_environ_setenv(env->environment, "BASH_ENV", path, FALSE);
    return wrapper_dir_write_file(env, "bash-env", "EXECIGNORE='/usr/*/nvcc:/bin/nvcc'\n", error);
}

static void set_gpu_variables(CellEnv *env)
{
    /* With no sandbox, only this variable keeps a step off the cards until it has leased some. */
    if (!env->job->sandbox.enabled)
        cell_env_set_variable(env, "CUDA_VISIBLE_DEVICES", "");
    /* Without -lineinfo, compute-sanitizer names no source line. A value from the recipe is kept. */
    if (env->recipe->gpu_test.sanitizer)
        env->environment = g_environ_setenv(env->environment, "NVCC_APPEND_FLAGS", "-lineinfo", FALSE);
}

CellEnv *cell_env_new(const Job *job, const Recipe *recipe, const Axes *axes, const char *workspace,
                      GError **error)
{
    const char *cpu = axes_get(axes, AXIS_CPU);
    const Image *image = job->inventory->image;
    const RootFs root = image ? root_fs_of_image(image->root, image->environment) : HOST_ROOT_FS;
    g_autofree char *inputs = input_workspace_read_hash(workspace);
    g_autoptr(CellEnv) env = g_new(CellEnv, 1);
    *env = (CellEnv){
        .job = job,
        .recipe = recipe,
        .axes = axes,
        .toolkit = inventory_find_toolkit(job->inventory, axes_get(axes, AXIS_CUDA)),
        .compiler = inventory_cell_compiler(job->inventory, axes),
        .cross = !g_str_equal(cpu, job->inventory->cpu),
        .only_inputs = inputs != NULL,
        .workspace = g_strdup(workspace),
        .wrapper_dir = g_build_filename(workspace, WRAPPER_FOLDER, NULL),
        .sandbox = sandbox_new_in(&job->sandbox, &root),
    };
    if (!mount_workspace(env, error) || !mount_toolchain(env, error))
        return NULL;
    env->environment = variables_for_step(env);
    set_gpu_variables(env);
    if (!env->toolkit && !hide_nvcc_from_bash(env, error))
        return NULL;
    return compile_cache_attach(env, error) && wrapper_dir_write(env, error) ? g_steal_pointer(&env) : NULL;
}

void cell_env_free(CellEnv *env)
{
    g_autofree char *env_folder = g_build_filename(env->workspace, ENV_FOLDER, NULL);
    workspace_remove(env_folder);
    g_free(env->workspace);
    g_free(env->wrapper_dir);
    g_free(env->project);
    sandbox_free(env->sandbox);
    g_strfreev(env->environment);
    g_strfreev(env->command_prefix);
    g_free(env);
}

static void append_exports(GString *launcher, GStrv variables)
{
    for (; variables && *variables; variables++) {
        g_autofree char *quoted = g_shell_quote(*variables);
        /* Without `command`, a variable that sh keeps for itself would end it. */
        g_string_append_printf(launcher, "command export %s\n", quoted);
    }
}

GStrv cell_env_command(const CellEnv *env, const char *script, GStrv secrets, GError **error)
{
    /* The variables are passed in a file, because every user of the machine could read a command line. */
    g_autoptr(GString) launcher = g_string_new(script ? SUPERVISE_ANNOUNCEMENT : NULL);
    /* bubblewrap sets PWD, and leaves symlinks in it. */
    g_string_append(launcher, "unset PWD\n");
    append_exports(launcher, env->environment);
    append_exports(launcher, secrets);
    g_string_append(launcher, "umask 022\nexec");
    for (GStrv word = env->command_prefix; word && *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(launcher, " %s", quoted);
    }
    g_string_append(launcher, script ? " /bin/bash -eo pipefail \"${0%/*}/step\"\n" : " /bin/bash --norc\n");
    if (!wrapper_dir_write_file(env, "launch", launcher->str, error) ||
        (script && !wrapper_dir_write_file(env, "step", script, error)))
        return NULL;
    g_autofree char *launch = g_build_filename(env->paths.wrapper_dir, "launch", NULL);
    return g_strdupv((char *[]){"/bin/sh", launch, NULL});
}
