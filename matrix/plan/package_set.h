/* A set of packages: a cell's `packages`, with their variables expanded, for the cell's CUDA release. */
#pragma once

#include "matrix/recipe/recipe.h"

#define PACKAGES_KEY "packages"
#define PACKAGE_SETS_MAX 256

/* Once it is resolved, a set has either `root` and `pin`, or a `problem`. */
typedef struct {
    char *key;   /* see package_set_key */
    GStrv specs; /* sorted */
    char *cuda;  /* the release, or CUDA_NONE */
    char *root;  /* the conda prefix */
    json_t *pin;
    GStrv tools;          /* the names of the host tools that it replaces */
    char *problem;        /* why it cannot be used, as a sentence */
    gboolean unsupported; /* the problem is that nobody builds it for this release; `pin` records that */
} PackageSet;

/* The set that a cell asks for, not yet resolved. `own` is the cell's recipe. NULL if the cell has no
 * packages. */
PackageSet *package_set_new(const Recipe *own, const Axes *axes);
void package_set_free(PackageSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageSet, package_set_free)

/* "packages/cuda-12.9/nccl pytorch=2.8". With `cuda` NULL, for a set that serves every toolkit, it is
 * "packages/any/eigen". The caller frees it. */
char *package_set_key(char *const *specs, const char *cuda);
/* The PackageSet with this key, or NULL. */
const PackageSet *package_sets_find(const GPtrArray *sets, const char *key);

/* These two read a pin's {FILE: SHA256}. The caller frees what they return. */
/* The CUDA release that the files were built for, or NULL if they need no CUDA. */
char *package_files_cuda(json_t *files);
/* The names of the packages that `specs` ask for and that came as a build for the CPU alone, though no spec
 * says so. */
GStrv package_files_cpu_builds(json_t *files, char *const *specs);
/* Whether the files are right for a cell of this release. With `cuda` NULL, for a cell of any release. */
gboolean package_files_suit(json_t *files, char *const *specs, const char *cuda);

/* A sentence if the set's files are not made for its release, else NULL. `set` may be NULL. The caller frees
 * it. */
char *package_set_explain_mismatch(const PackageSet *set);

json_t *package_set_to_json(const PackageSet *set);
PackageSet *package_set_from_json(const json_t *json);
