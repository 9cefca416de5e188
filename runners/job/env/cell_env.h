/* A workspace set up for one cell: its sandbox, with the cell's own toolchain and no other. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* Where steps find things. These are fixed in a sandbox, and differ from cell to cell without one. */
typedef struct {
    const char *source;
    const char *home;
    const char *temporary;
    const char *wrapper_dir; /* see kit.h */
    const char *cuda;
    const char *compiler; /* NULL for one of the system */
    const char *packages; /* NULL if the recipe has none */
} CellEnvPaths;

typedef struct {
    const Job *job;
    const Recipe *recipe;
    const Axes *axes;
    const Toolkit *toolkit;
    const Compiler *compiler;
    gboolean cross;
    gboolean cached; /* whether its compiles go through the cache */
    char *workspace;
    char *wrapper_dir; /* the folder behind paths.kit */
    char *project;     /* the folder that steps start in, as they see it */
    CellEnvPaths paths;
    Sandbox *sandbox;
    GStrv environment;
    GStrv command_prefix; /* the command that steps run under, or NULL */
} CellEnv;

/* Borrows its arguments. The job's inventory must hold the toolchain that the axes name. */
CellEnv *cell_env_new(const Job *job, const Recipe *recipe, const Axes *axes, const char *workspace,
                      GError **error);
/* Leaves the workspace with only what a seed holds. */
void cell_env_free(CellEnv *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellEnv, cell_env_free)

void cell_env_set_variable(CellEnv *env, const char *name, const char *value);
/* Makes `folder`, unless it is NULL, appear at `inside` in the kit: as a mount, or with no sandbox as a link.
 * Sets `seen` to where steps find it. */
gboolean cell_env_attach(CellEnv *env, const char *folder, const char *inside, const char **seen,
                         GError **error);

/* The command that runs this script as a step, inside the sandbox. NULL runs an interactive shell. `secrets`,
 * unless NULL, are further "NAME=VALUE" for this step alone. */
GStrv cell_env_command(const CellEnv *env, const char *script, GStrv secrets, GError **error);
