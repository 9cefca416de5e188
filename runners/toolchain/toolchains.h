/* Finds the toolchains that a recipe needs, and installs them if that is allowed. These functions block and
 * run programs. Call them in a worker or from a command, never in the daemon's own threads. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"
#include "runners/image/image_settings.h"
#include "runners/sandbox/sandbox.h"

typedef struct {
    const char *folder;        /* where added and installed toolchains are kept */
    const char *conda_channel; /* conda-forge, or the URL of a mirror of it */
    const char *nvidia_mirror; /* NULL for NVIDIA's own server */
    gboolean install;          /* whether what is missing may be installed */
    SandboxSettings sandbox;   /* decides which of the machine's tools steps get */
    const char *recipe_file;   /* for messages; see recipe_file.h */
    ImageSettings images;
    const Image *image; /* the root in which toolchains are tried, or NULL; set by image_resolution.c */
} ToolchainSettings;

/* `lock` is the text of a lock file, or NULL. A toolchain that is missing or differs from the lock is not an
 * error: it goes into the inventory's problems. `axes` narrows the work to one cell, which need not be in the
 * recipe's matrix. If `axes` is NULL, this resolves all that the recipe names. If `recipe` is NULL too, it
 * lists everything on the machine. Progress goes to standard error. */
Inventory *toolchains_resolve(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                              const Axes *axes, GError **error);

/* A lock file that holds just this cell's toolkit, compiler and packages, for its manifest. It names no path
 * of the machine. Does not block. */
json_t *toolchains_lock_cell(const Inventory *inventory, const Axes *axes);

/* The pins, by key, of all that the recipe's cells need. Here a problem is an error. */
json_t *toolchains_provide(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                           GError **error);
/* The same for a new lock. If the old lock has no pin for a name, or a pin that cannot be met, the name is
 * resolved as if there were no lock. */
json_t *toolchains_pin(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                       GError **error);

/* Installs a fallback, if the toolkit cannot use the compiler that a recipe gets by default. Any problem goes
 * to standard error. */
void toolchains_install_default_fallback(const ToolchainSettings *settings, const Toolkit *toolkit);

/* Every nvcc on the machine, those on PATH first and in its order, as absolute paths. Runs nothing. */
GStrv toolchains_find_every_nvcc(void);
