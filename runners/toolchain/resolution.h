/* Resolves the toolchains of one root file system: the machine's, or an image. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* What to do with a lock's pins. */
typedef enum {
    PINS_BIND,
    PINS_ARE_PREFERRED,
} PinMode;

/* The state of building one inventory. */
typedef struct {
    const ToolchainSettings *settings;
    const Recipe *recipe;
    const Axes *axes;       /* of the only cell, or NULL */
    const GPtrArray *cells; /* Axes, or NULL for all the recipe's cells */
    gboolean needed_only;   /* leaves out what only excluded cells would use */
    json_t *lock;
    GPtrArray *catalog;
    GPtrArray *requests;
    GArray *pairs; /* CompilerPair: the pairs that cells use */
    Inventory *inventory;
    GString *problems; /* for a command, gets each problem that fails it; else NULL */
} Resolution;

void resolution_clear(Resolution *resolution);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Resolution, resolution_clear)

/* Reads the lock, which may be NULL, and the machine's catalog, and starts an inventory with its defaults. */
gboolean resolution_begin(Resolution *resolution, const char *lock, GError **error);
/* Fills the inventory. */
gboolean resolution_fill(Resolution *resolution, PinMode pins, GError **error);
/* Does nothing if `problem` or the resolution's `problems` is NULL. */
void resolution_add_problem(const Resolution *resolution, const char *problem);
