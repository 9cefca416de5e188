/* What a clang can do as the CUDA compiler with one toolkit. runners/toolchain/clang_probe.c finds it out. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *pair;           /* see inventory_pair_key */
    GStrv archs;          /* the toolkit's architectures that clang can target too, oldest first */
    char *problem;        /* why it cannot compile an empty kernel, as a sentence; or NULL */
    gboolean unsupported; /* the problem lies in the pair, and not in this machine */
} ClangSupport;

void clang_support_free(ClangSupport *support);
/* NULL if the list has none for this pair. */
const ClangSupport *clang_support_find(const GPtrArray *list, const char *pair);

json_t *clang_support_to_json(const ClangSupport *support);
ClangSupport *clang_support_from_json(const json_t *json);
