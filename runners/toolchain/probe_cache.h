/* Remembers what a toolchain's programs say of themselves, for as long as their files stay the same. */
#pragma once

#include "matrix/model/json_codec.h"

/* Differs once any of the files is written, replaced, made or removed. The caller frees it. */
char *probe_cache_key(const char *question, const char *const *files);

/* The answer that is kept under such an identity in the toolchains' `folder`, or NULL. */
json_t *probe_cache_lookup(const char *folder, const char *cache_key);
/* Does nothing where the folder cannot be written. */
void probe_cache_store(const char *folder, const char *cache_key, const json_t *answer);

typedef json_t *ProbeFunction(const char *const *files, GError **error);

/* The answer of `ask`, which must depend on these files alone. Answers are kept; failures are not. */
json_t *probe_cache_get(const char *folder, const char *question, const char *const *files,
                        ProbeFunction *ask, GError **error);

/* A pin for a toolchain of the machine: its version, and one hash of those of the files that exist. */
json_t *probe_machine_pin(const char *folder, const char *version, const char *const *files, GError **error);
