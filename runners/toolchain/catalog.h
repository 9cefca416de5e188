/* Every toolchain on the machine, probed. Several may have one key; the first of them is the one in use. */
#pragma once

#include "runners/toolchain/toolchain_request.h"

typedef enum {
    ORIGIN_INSTALLED,
    ORIGIN_ADDED,
    ORIGIN_FOUND,
    ORIGIN_KEPT,     /* installed, but used only where a lock asks for exactly this one */
    ORIGIN_FALLBACK, /* the same, and also with toolkits that cannot use the machine's compiler of its name */
} ToolchainOrigin;

typedef struct {
    char *key; /* as in a Wish; NULL for an nvcc that does not say what it is */
    ToolchainOrigin origin;
    char *root;
    json_t *pin;      /* NULL for one of the machine's, until toolchain_pin is asked */
    Toolkit *toolkit; /* one of these two, unless it is packages or has a problem */
    Compiler *compiler;
    char *problem; /* why it cannot be used, or NULL */
} Toolchain;

void toolchain_free(Toolchain *toolchain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)

/* What is in `root`, which should be the toolchain with this key. */
Toolchain *toolchain_load(const char *folder, const char *key, const char *root, ToolchainOrigin origin);
/* What the shelf has for the wish, or NULL. */
Toolchain *toolchain_chosen(const char *folder, const ToolchainRequest *request);
/* The fallback that was installed for a compiler's key, or NULL. */
Toolchain *toolchain_fallback(const char *folder, const char *key);
/* Borrowed. The first call for one of the machine's reads its programs. */
json_t *toolchain_pin(const char *folder, Toolchain *toolchain, GError **error);
/* NULL for packages, and for one with a problem. */
const char *toolchain_version(const Toolchain *toolchain);

/* The toolkits and compilers, as Toolchains. */
GPtrArray *catalog_load(const char *folder);
/* The one that the key stands for when there is no lock, or NULL. */
Toolchain *catalog_find(const GPtrArray *catalog, const char *key);
/* The release that a recipe with no cuda axis gets, or NULL. */
const char *catalog_default_cuda(const GPtrArray *catalog);
