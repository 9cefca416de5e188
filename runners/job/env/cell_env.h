/* The environment that a cell's steps run in: a workspace and a sandbox, with the cell's own toolchain and no
 * other. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* The folder of the workspace that steps see as /tmp. */
#define CELL_ENV_TEMPORARY "env/tmp"

/* The paths that steps use. They are fixed in a sandbox, and differ from cell to cell without one. */
typedef struct {
    const char *source;
    const char *home;
    const char *temporary;
    const char *wrapper_dir; /* see wrapper_dir.h */
    const char *cuda;        /* the toolkit's view; with no toolkit, a folder with only the shim */
    const char *compiler;    /* NULL for a system compiler */
    const char *packages;    /* NULL if the recipe has none */
} CellEnvPaths;

typedef struct {
    const Job *job;
    const Recipe *recipe; /* the cell's own */
    const Axes *axes;
    const Toolkit *toolkit; /* NULL for `cuda: none` */
    const Compiler *compiler;
    gboolean cross;
    gboolean cached;      /* whether its compiles go through the cache */
    gboolean only_inputs; /* the workspace has only a step's `inputs`; see input_workspace.h */
    char *workspace;
    char *wrapper_dir; /* the real path of paths.wrapper_dir */
    char *project;     /* the folder that steps start in, as they see it */
    CellEnvPaths paths;
    Sandbox *sandbox;
    GStrv environment;
    GStrv command_prefix; /* the command that steps run under, or NULL */
} CellEnv;

/* Borrows its arguments. The job's inventory must hold the toolchain that the axes name. */
CellEnv *cell_env_new(const Job *job, const Recipe *recipe, const Axes *axes, const char *workspace,
                      GError **error);
/* Removes the environment's own files, so that the workspace has only what a seed has. */
void cell_env_free(CellEnv *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellEnv, cell_env_free)

void cell_env_set_variable(CellEnv *env, const char *name, const char *value);
/* Makes `folder` appear at `inside` in the wrapper folder: as a mount, or as a link if there is no sandbox.
 * Sets `seen` to the path that steps use. Does nothing if `folder` is NULL. */
gboolean cell_env_attach(CellEnv *env, const char *folder, const char *inside, const char **seen,
                         GError **error);

/* The command that runs `script` as a step, inside the sandbox. It announces its own start. If `script` is
 * NULL, the command runs an interactive shell. `secrets` is NULL, or extra "NAME=VALUE" entries for this step
 * alone. */
GStrv cell_env_command(const CellEnv *env, const char *script, GStrv secrets, GError **error);
