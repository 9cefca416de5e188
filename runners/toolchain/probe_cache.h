/* Caches the answers of probes for as long as the probed files stay the same. A probe asks a toolchain's
 * program about itself, for example for its version. */
#pragma once

#include "matrix/model/json_codec.h"

/* A key that changes when any of the files is written, replaced, made or removed. The caller frees it. */
char *probe_cache_key(const char *question, const char *const *files);

/* The answer that is cached under this key in the toolchains' `folder`, or NULL. */
json_t *probe_cache_lookup(const char *folder, const char *cache_key);
/* Does nothing where the folder cannot be written. */
void probe_cache_store(const char *folder, const char *cache_key, const json_t *answer);

typedef json_t *ProbeFunction(const char *const *files, GError **error);

/* Returns the answer of `ask`, which must depend only on these files. Answers are cached; failures are
 * not. */
json_t *probe_cache_get(const char *folder, const char *question, const char *const *files,
                        ProbeFunction *ask, GError **error);

/* A pin for a toolchain of the machine: its version, and one hash of all the listed files that exist. */
json_t *probe_machine_pin(const char *folder, const char *version, const char *const *files, GError **error);
