#include "runners/job/stage.h"

#include "runners/job/compile_cache.h"
#include "runners/job/environment.h"
#include "runners/job/kit.h"
#include "runners/job/strays.h"
#include "runners/job/toolkit_view.h"
#include "runners/job/workspace.h"
#include "runners/shim/shim.h"

#include <gio/gio.h>

/* The stage's own files lie in this folder of the workspace. */
#define SCENERY "stage"

static const char *mount_own(Stage *stage, MountKind kind, const char *name, const char *inside)
{
    g_autofree char *path = g_build_filename(stage->workspace, name, NULL);
    return sandbox_mount(stage->sandbox, kind, path, inside);
}

static gboolean mount_workspace(Stage *stage, GError **error)
{
    static const char *const FOLDERS[] = {WORKSPACE_HOME, SCENERY "/tmp", SCENERY "/kit/" KIT_TEMPORARY};
    for (gsize i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *folder = g_build_filename(stage->workspace, FOLDERS[i], NULL);
        if (!workspace_make_folder(folder, error))
            return FALSE;
    }
    stage->paths = (StagePaths){
        .source = mount_own(stage, MOUNT_WRITABLE, WORKSPACE_SOURCE, SOURCE_MOUNT),
        .home = mount_own(stage, MOUNT_WRITABLE, WORKSPACE_HOME, KIT_USER_HOME),
        .temporary = mount_own(stage, MOUNT_WRITABLE, SCENERY "/tmp", "/tmp"),
    };
    stage->paths.kit = mount_own(stage, MOUNT_READ_ONLY, SCENERY "/kit", KIT_MOUNT);
    mount_own(stage, MOUNT_WRITABLE, SCENERY "/kit/" KIT_COMPILES, KIT_MOUNT "/" KIT_COMPILES);
    mount_own(stage, MOUNT_READ_ONLY, SCENERY "/kit/passwd", "/etc/passwd");
    mount_own(stage, MOUNT_READ_ONLY, SCENERY "/kit/group", "/etc/group");
    mount_own(stage, MOUNT_READ_ONLY, SCENERY "/kit/hosts", "/etc/hosts");
    stage->project = g_build_filename(stage->paths.source, stage->job->source->subdirectory, NULL);
    return TRUE;
}

gboolean stage_attach(Stage *stage, const char *folder, const char *inside, const char **seen, GError **error)
{
    if (!folder)
        return TRUE;
    *seen = sandbox_mount(stage->sandbox, MOUNT_READ_ONLY, folder, inside);
    g_autoptr(GFile) entry = g_file_new_build_filename(stage->kit, inside + strlen(KIT_MOUNT), NULL);
    return stage->job->sandbox.enabled ? g_file_make_directory(entry, NULL, error)
                                       : g_file_make_symbolic_link(entry, folder, NULL, error);
}

static gboolean mount_view(Stage *stage, const ToolkitView *view, GError **error)
{
    const Job *job = stage->job;
    g_autofree char *shelf =
        job->cache.size && job->sandbox.enabled ? g_build_filename(job->cache.folder, "views", NULL) : NULL;
    g_autofree char *folder = shelf ? toolkit_view_share(view, shelf) : NULL;
    if (!folder) {
        folder = g_build_filename(stage->workspace, SCENERY "/cuda", NULL);
        if (!toolkit_view_make(view, folder, error))
            return FALSE;
    }
    stage->paths.cuda = sandbox_mount(stage->sandbox, MOUNT_READ_ONLY, folder, VIEW_MOUNT);
    g_autofree char *shim = g_build_filename(folder, "bin/nvcc", NULL);
    return strays_cover(stage, shim, error);
}

static gboolean mount_toolchain(Stage *stage, GError **error)
{
    const Inventory *inventory = stage->job->inventory;
    ToolkitView view = {.toolkit = stage->toolkit, .native_cpu = inventory->cpu, .cpu = stage->compiler->cpu};
    return stage_attach(stage, stage->toolkit->root, KIT_MOUNT "/" KIT_TOOLKIT, &view.root, error) &&
           stage_attach(stage, stage->cross ? stage->toolkit->cross_dir : NULL, KIT_MOUNT "/cross",
                        &view.cross_dir, error) &&
           stage_attach(stage, stage->compiler->root, COMPILER_MOUNT, &stage->paths.compiler, error) &&
           stage_attach(stage, inventory->packages_root, PACKAGES_MOUNT, &stage->paths.packages, error) &&
           mount_view(stage, &view, error);
}

void stage_set_variable(Stage *stage, const char *name, const char *value)
{
    stage->environment = g_environ_setenv(stage->environment, name, value, TRUE);
}

static void set_gpu_variables(Stage *stage)
{
    /* With no sandbox, this is all that keeps a step off the cards until it has leased some. */
    if (!stage->job->sandbox.enabled)
        stage_set_variable(stage, "CUDA_VISIBLE_DEVICES", "");
    /* Without it compute-sanitizer names no source line. A recipe's own value stands. */
    if (stage->recipe->gpu_test.sanitizer)
        stage->environment = g_environ_setenv(stage->environment, "NVCC_APPEND_FLAGS", "-lineinfo", FALSE);
}

Stage *stage_new(const Job *job, const Recipe *recipe, const Axes *axes, const char *workspace,
                 GError **error)
{
    const char *cpu = axes_get(axes, AXIS_CPU);
    g_autoptr(Stage) stage = g_new(Stage, 1);
    *stage = (Stage){
        .job = job,
        .recipe = recipe,
        .axes = axes,
        .toolkit = inventory_find_toolkit(job->inventory, axes_get(axes, AXIS_CUDA)),
        .compiler = inventory_cell_compiler(job->inventory, axes),
        .cross = !g_str_equal(cpu, job->inventory->cpu),
        .workspace = g_strdup(workspace),
        .kit = g_build_filename(workspace, SCENERY "/kit", NULL),
        .sandbox = sandbox_new(&job->sandbox),
    };
    if (!mount_workspace(stage, error) || !mount_toolchain(stage, error))
        return NULL;
    stage->environment = environment_make(stage);
    set_gpu_variables(stage);
    return compile_cache_attach(stage, error) && kit_write(stage, error) ? g_steal_pointer(&stage) : NULL;
}

void stage_free(Stage *stage)
{
    g_autofree char *scenery = g_build_filename(stage->workspace, SCENERY, NULL);
    workspace_remove(scenery);
    g_free(stage->workspace);
    g_free(stage->kit);
    g_free(stage->project);
    sandbox_free(stage->sandbox);
    g_strfreev(stage->environment);
    g_strfreev(stage->wrapper);
    g_free(stage);
}

static void append_exports(GString *launcher, GStrv variables)
{
    for (; variables && *variables; variables++) {
        g_autofree char *quoted = g_shell_quote(*variables);
        g_string_append_printf(launcher, "export %s\n", quoted);
    }
}

GStrv stage_command(const Stage *stage, const char *script, GStrv secrets, GError **error)
{
    /* The environment travels in a file: on a command line, every user of the machine could read it. */
    g_autoptr(GString) launcher = g_string_new(NULL);
    append_exports(launcher, stage->environment);
    append_exports(launcher, secrets);
    g_string_append(launcher, "umask 022\nexec");
    for (GStrv word = stage->wrapper; word && *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(launcher, " %s", quoted);
    }
    g_string_append(launcher, script ? " /bin/bash -eo pipefail \"${0%/*}/step\"\n" : " /bin/bash --norc\n");
    if (!kit_write_file(stage, "launch", launcher->str, error) ||
        (script && !kit_write_file(stage, "step", script, error)))
        return NULL;
    g_autofree char *launch = g_build_filename(stage->paths.kit, "launch", NULL);
    return g_strdupv((char *[]){"/bin/bash", launch, NULL});
}
