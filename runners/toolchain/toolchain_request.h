/* A request for a toolchain from a recipe or a user. It gives a name, and no exact version. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"
#include "runners/toolchain/platform.h"

typedef enum {
    TOOLCHAIN_TOOLKIT,
    TOOLCHAIN_COMPILER,
    TOOLCHAIN_PACKAGES,
} ToolchainKind;

typedef struct {
    ToolchainKind kind;
    char *name; /* "cuda-12.9", "gcc-13" or "packages" */
    char *key;  /* in locks and problems: the name, and for a compiler its CPU, as in "gcc-13/x86_64" */
    /* For a compiler, its target. For a toolkit, the other CPU here also requests the real runtime for that
     * CPU. */
    const Platform *platform;
    GStrv parts;         /* a toolkit's components, sorted */
    gboolean parts_vary; /* for a toolkit: overrides may give its cells different `needs` */
    gboolean needed;     /* FALSE if the recipe excludes every cell that would use it */
    GPtrArray *releases; /* for a compiler, the releases of the toolkits that cells use it with */
} ToolchainRequest;

/* `parts` may be NULL. An invalid name or part is a HEDDLE_ERROR_USAGE. */
ToolchainRequest *toolchain_request_new(const char *name, const Platform *platform, char *const *parts,
                                        GError **error);
void toolchain_request_free(ToolchainRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolchainRequest, toolchain_request_free)

ToolchainKind toolchain_kind_of_key(const char *key);
/* The command that installs the toolchain. The caller frees it. */
char *toolchain_request_command(const ToolchainRequest *request);

/* Like the next, for these of the recipe's cells, which are Axes. */
GPtrArray *toolchain_requests_of_cells(const Recipe *recipe, const GPtrArray *cells,
                                       const Inventory *defaults, GError **error);
/* The ToolchainRequests for the toolkits and compilers of one cell, or of all the recipe's cells if `axes` is
 * NULL. `defaults` fills in missing axes. If a toolkit in `defaults` refuses the default compiler, the best
 * compiler in `defaults` is requested instead. */
GPtrArray *toolchain_requests_of(const Recipe *recipe, const Axes *axes, const Inventory *defaults,
                                 GError **error);
