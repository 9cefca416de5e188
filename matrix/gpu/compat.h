/* Decides whether a card can run the device code that a build really holds, and which of that code would
 * run. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "matrix/model/manifest.h"
#include "matrix/recipe/recipe.h"

/* The architectures in one object file. The driver picks an architecture for each file separately. */
typedef struct {
    GStrv code;
    GStrv ptx;
} Fatbin;

/* What a cell's GPU tests require of a card. */
typedef struct {
    const TestStep *step;
    GStrv architectures;  /* on the cell's label */
    int cuda;             /* the toolkit's release, encoded like GpuInventory.cuda */
    GPtrArray *fatbins;   /* Fatbin, no two alike */
    gboolean native_only; /* the card must run the label's machine code, as a benchmark needs */
} GpuRequirements;

/* Borrows the step. `manifest` is the manifest of the built cell. */
GpuRequirements *gpu_requirements_new(const TestStep *step, const Axes *axes, const Manifest *manifest);
/* For the Compiles that the manifest lacks. */
void gpu_requirements_add_compiles(GpuRequirements *requirements, const GPtrArray *compiles);
void gpu_requirements_free(GpuRequirements *requirements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuRequirements, gpu_requirements_free)

/* Whether `bytes` of card memory are enough for a recipe that asks for `asked` bytes. */
gboolean gpu_compat_has_memory(gint64 bytes, gint64 asked);
/* Returns NULL if the card meets the requirements, else the reason as a sentence, which the caller frees.
 * The card's health is not checked. */
char *gpu_compat_explain(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                         const Card *card);
/* The evidence that a run on a compatible card gives for one of the cell's architectures: EVIDENCE_RAN,
 * EVIDENCE_RAN_JIT, or EVIDENCE_NONE if the driver would load other code. */
Evidence gpu_compat_evidence(const GpuRequirements *requirements, const Card *card, const char *sm);
/* Whether the card would load code or PTX for `sm` rather than for `other`. */
gboolean gpu_compat_prefers(const Card *card, const char *sm, const char *other);
/* The best gpu_compat_evidence over the cell's architectures. */
Evidence gpu_compat_best_evidence(const GpuRequirements *requirements, const Card *card);
