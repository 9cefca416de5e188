/* Checks that what a cell compiled matches the cell's label. */
#pragma once

#include "matrix/plan/inventory.h"
#include "runners/job/steps/compile_records.h"

typedef struct {
    char *subject; /* what identifies the mistake */
    char *message;
    const char *hint;
} WrongTarget;

void wrong_target_clear(WrongTarget *wrong);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WrongTarget, wrong_target_clear)

/* Each returns FALSE, and fills `wrong`, if the label would not be true. */
gboolean verify_target_fetch(const GPtrArray *compiles, WrongTarget *wrong);
gboolean verify_target_host(const GPtrArray *compiles, const Compiler *compiler, WrongTarget *wrong);
gboolean verify_target_architectures(const GPtrArray *compiles, const Axes *axes, WrongTarget *wrong);

/* Whether any of the compiles built device code for this architecture. */
gboolean verify_target_is_built(const GPtrArray *compiles, const char *sm);
