/* Manages the folder where added and installed toolchains are kept.
 *
 *   cuda-12.9, gcc-13@x86_64   a slot: a symlink to the toolchain that the name refers to
 *   fallback-gcc-14@x86_64     a slot for the fallback of a compiler (see compiler_pairs.h)
 *   store/SLOT-HASH/           a toolchain that was installed, named by its pin and never changed
 *   store/.staging/            the toolchain that is being installed
 *   cache/                     probes and import libraries, which are made again when missing
 *
 * Each change is one rename, so readers take no lock and never see half a toolchain. The caller frees the
 * strings that these functions return. */
#pragma once

#include "runners/toolchain/toolchain_request.h"

#define FALLBACK_PREFIX "fallback-"

/* The slot of a key. Packages have one slot for each set of specs. */
char *toolchain_dir_slot(const char *key, char *const *specs);
char *toolchain_dir_fallback_slot(const char *key);
/* The key of a toolkit's or a compiler's slot. */
char *toolchain_dir_key(const char *slot);
/* Where the toolchain with this pin is, once installed. */
char *toolchain_dir_install_path(const char *folder, const char *slot, const json_t *pin);
/* {"slot": ..., "pin": ...} for a folder in the store, else NULL. */
json_t *toolchain_dir_record(const char *root);

/* The folder, locked for changes. Only one process holds the lock at a time. */
typedef struct {
    char *folder;
    char *staging; /* a path that is free to be filled, and is cleared at the end */
    int lock;
    mode_t caller_umask;
} ToolchainDir;

/* Waits for the lock, and clears what an interrupted install left. */
ToolchainDir *toolchain_dir_open(const char *folder, GError **error);
void toolchain_dir_close(ToolchainDir *dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolchainDir, toolchain_dir_close)

/* Moves what is staged into the store, and returns its new path. */
char *toolchain_dir_commit(ToolchainDir *dir, const char *slot, const json_t *pin, GError **error);
/* Points the slot at the toolchain in `root`. */
gboolean toolchain_dir_set_slot(ToolchainDir *dir, const char *slot, const char *root, GError **error);
/* Removes the slots that match a shell pattern, with their fallbacks, and deletes what was installed for
 * them. An added folder is left alone. Returns the number of entries removed, or -1. */
int toolchain_dir_remove(ToolchainDir *dir, const char *slots, GError **error);
