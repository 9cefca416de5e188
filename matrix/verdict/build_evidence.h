/* Decides how much of a build's device code is for the architectures on the cell's label. */
#pragma once

#include "matrix/model/outcome.h"
#include "matrix/verdict/build_target.h"

/* The hint for a build that compiled for other architectures than the cell's. */
const char *build_evidence_hint(const BuildTarget *target);

typedef struct {
    /* For each of the label's architectures: EVIDENCE_NONE, EVIDENCE_PARTIAL or EVIDENCE_COMPILED. */
    GArray *architectures;
    GPtrArray *reasons; /* why some are partial, without repeats */
    FailedCheck check;  /* set if one has no evidence, unless `verify` is off */
} BuildEvidence;

/* Judges the compiles that succeeded, by the sources that hold device code. */
BuildEvidence *build_evidence_of_compiles(const BuildTarget *target, const CompileRecords *records);
void build_evidence_free(BuildEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildEvidence, build_evidence_free)

typedef struct {
    const char *path; /* as in the recipe's `artifacts` */
    DeviceCode *code;
} ArtifactCode;

/* Lowers the evidence to what the artifacts hold. Those with no device code say nothing. */
void build_evidence_add_artifacts(BuildEvidence *evidence, const BuildTarget *target,
                                  const ArtifactCode *artifacts, guint count);

/* Whether the compile made machine code or PTX for this architecture, or would have if it had succeeded. */
gboolean build_evidence_targets(const Compile *compile, const char *sm);
/* What these Compiles are for, as "compute_75, sm_80". The caller frees it. */
char *build_evidence_list_architectures(const GPtrArray *compiles);
