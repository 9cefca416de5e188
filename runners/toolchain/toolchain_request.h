/* A toolchain as a recipe or a person asks for it: by name, in no exact version. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"
#include "runners/toolchain/platform.h"

#define PACKAGES_KEY "packages"

typedef enum {
    TOOLCHAIN_TOOLKIT,
    TOOLCHAIN_COMPILER,
    TOOLCHAIN_PACKAGES,
} ToolchainKind;

typedef struct {
    ToolchainKind kind;
    char *name; /* "cuda-12.9", "gcc-13" or "packages" */
    char *key;  /* in locks and problems: the name, and for a compiler its CPU, as in "gcc-13/x86_64" */
    /* A compiler's target. For a toolkit, the other CPU asks for its real runtime as well. */
    const Platform *platform;
    GStrv parts;         /* a toolkit's components, or the specs of packages, sorted */
    gboolean needed;     /* FALSE if the recipe excludes every cell that would use it */
    GPtrArray *releases; /* for a compiler, those of the toolkits that cells use it with */
} ToolchainRequest;

/* `parts` may be NULL. A name or part that cannot be one is a HEDDLE_ERROR_USAGE. */
ToolchainRequest *toolchain_request_new(const char *name, const Platform *platform, char *const *parts,
                                        GError **error);
void toolchain_request_free(ToolchainRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolchainRequest, toolchain_request_free)

ToolchainKind toolchain_kind_of_key(const char *key);
/* The command that installs it. The caller frees it. */
char *toolchain_request_command(const ToolchainRequest *request);

/* The Wishes of one cell, or with `axes` NULL of all the recipe's cells. `defaults` fills in missing axes.
 * Where one of its toolkits refuses the default compiler, the best of its compilers stands in. */
GPtrArray *toolchain_requests_of(const Recipe *recipe, const Axes *axes, const Inventory *defaults,
                                 GError **error);
