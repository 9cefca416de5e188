/* Whether the code that is really in a build can run on a card, and which of it would. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "matrix/model/outcome.h"
#include "matrix/recipe/recipe.h"

/* The architectures in one object file. The driver picks from each file by itself. */
typedef struct {
    GStrv code;
    GStrv ptx;
} Fatbin;

/* What a cell's GPU tests ask of a card. */
typedef struct {
    const TestStep *step;
    GStrv architectures; /* on the cell's label */
    int cuda;            /* its toolkit, counted as in Rack */
    GPtrArray *fatbins;  /* Fatbin, no two alike */
} GpuRequirements;

/* Borrows the step. `manifest` is that of the cell's build. */
GpuRequirements *gpu_requirements_new(const TestStep *step, const Axes *axes, const json_t *manifest);
void gpu_requirements_free(GpuRequirements *requirements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuRequirements, gpu_requirements_free)

/* Whether that many bytes of a card do for a recipe that asks for `asked`. */
gboolean gpu_compat_has_memory(gint64 bytes, gint64 asked);
/* NULL if the card, in good health, would do; else the reason as a sentence. The caller frees it. */
char *gpu_compat_explain(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                         const Card *card);
/* What running on a card that fits shows about one of the cell's architectures: EVIDENCE_RAN,
 * EVIDENCE_RAN_JIT, or EVIDENCE_NONE if the driver would take other code. */
Evidence gpu_compat_evidence(const GpuRequirements *requirements, const Card *card, const char *sm);
/* The best of that over the cell's architectures. */
Evidence gpu_compat_best_evidence(const GpuRequirements *requirements, const Card *card);
