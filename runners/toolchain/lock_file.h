/* Reads and writes the lock file. For each kind of machine that builds, it holds a pin for each toolchain's
 * key.
 *
 *   {"format": 1, "hosts": {"x86_64": {
 *     "cuda-12.9": {"source": "conda-forge", "version": "12.9.86",
 *                   "files": {"linux-64/NAME.conda": SHA256}},
 *     "gcc-12/x86_64": {"source": "machine", "version": "12.2.0", "sha256": SHA256},
 *     "packages": {"source": "conda-forge", "specs": ["eigen"], "files": {...}}}}}
 *
 * Format 2 may have many sets of packages, under the keys of package_set_key. The pin of a set that is for
 * one release has "cuda", and has "unsupported" in place of "files" if no such set exists. It
 * also pins images: "image/docker.io/library/ubuntu:22.04": {"source": "registry", "digest": "sha256:HEX"}.
 */
#pragma once

#include "matrix/model/json_codec.h"

#define SOURCE_MACHINE "machine"
#define SOURCE_CONDA "conda-forge"
#define SOURCE_NVIDIA "nvidia"
#define SOURCE_REGISTRY "registry"

#define LOCK_MAX_BYTES (8 << 20)

json_t *lock_file_new(void);
/* Checks every pin, since a lock comes from a repository. An invalid lock is a HEDDLE_ERROR_RECIPE. */
json_t *lock_file_parse(const char *text, const char *recipe_file, GError **error);
/* The same text for the same pins. The caller frees it. */
char *lock_file_to_text(const json_t *lock);

/* The pins for this kind of machine, by key; borrowed, and NULL if there are none. */
json_t *lock_file_pins(const json_t *lock);
/* Takes ownership of the pins. The pins for other kinds of machine are kept. */
void lock_file_set_pins(json_t *lock, json_t *pins);

gboolean pin_is_from(const json_t *pin, const char *source);
/* The solver's reason, if the pin records that its packages have no build; else NULL. */
const char *pin_unsupported(const json_t *pin);
/* The key of a pin of packages, in format 2. The caller frees it. */
char *package_pin_key(const json_t *pin);
/* The key under which a lock pins the image, whichever way its reference is spelled. The caller frees it. */
char *image_pin_key(const char *reference);
/* What is wrong with the pin, or NULL. The caller frees it. */
char *pin_problem(const char *key, const json_t *pin);
/* A key that no toolkit's or compiler's pin from that source has, or NULL. Borrowed. */
const char *pin_unknown_key(json_t *pin);
