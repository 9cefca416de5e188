/* Lists and probes every toolchain on the machine. If several have the same key, the first is the one in
 * use. */
#pragma once

#include "runners/toolchain/toolchain_request.h"

typedef enum {
    ORIGIN_INSTALLED,
    ORIGIN_ADDED,
    ORIGIN_FOUND,
    ORIGIN_KEPT, /* installed, but used only where a lock asks for exactly this one */
    /* Like ORIGIN_KEPT, and also used with toolkits that cannot use the machine's compiler of the same
     * name. */
    ORIGIN_FALLBACK,
    ORIGIN_IMAGE, /* a part of the image that the catalog is for */
} ToolchainOrigin;

typedef struct {
    char *key; /* as in a ToolchainRequest; NULL for an nvcc that reports no version */
    ToolchainOrigin origin;
    char *root;
    json_t *pin;      /* for a toolchain of the machine, NULL until toolchain_pin is called */
    Toolkit *toolkit; /* this or `compiler` is set, except for packages or if there is a problem */
    Compiler *compiler;
    char *problem; /* why it cannot be used, or NULL */
} Toolchain;

void toolchain_free(Toolchain *toolchain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)

/* Probes `root`, which should hold the toolchain with this key. */
Toolchain *toolchain_load(const char *folder, const char *key, const char *root, ToolchainOrigin origin);
/* The toolchain in the request's slot (see toolchain_dir.h), or NULL. */
Toolchain *toolchain_chosen(const char *folder, const ToolchainRequest *request);
/* The fallback that was installed for a compiler's key, or NULL. */
Toolchain *toolchain_fallback(const char *folder, const char *key);
/* The result is borrowed. For a toolchain of the machine, the first call hashes its programs. */
json_t *toolchain_pin(const char *folder, Toolchain *toolchain, GError **error);
/* NULL for packages, and for a toolchain with a problem. */
const char *toolchain_version(const Toolchain *toolchain);

/* The toolkits and compilers, as Toolchains. */
GPtrArray *catalog_load(const char *folder);
/* The same for cells in an image. It starts with the toolchains of `found`, which it takes from there. It
 * lacks the system's compilers, which cannot be mounted in. */
GPtrArray *catalog_load_for_image(const char *folder, Inventory *found);
/* The toolchain that the key means when there is no lock, or NULL. */
Toolchain *catalog_find(const GPtrArray *catalog, const char *key);
/* The release that a recipe with no cuda axis gets, or NULL. */
const char *catalog_default_cuda(const GPtrArray *catalog);
