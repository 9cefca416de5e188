/* Parses and checks a project's .heddle.yml. Every value in the result has its canonical spelling. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/triage/triage.h"
#include "matrix/yaml/document.h"

#define RECIPE_FILE ".heddle.yml"
#define RECIPE_MAX_BYTES DOCUMENT_MAX_BYTES
#define RECIPE_MAX_CELLS 10000 /* combinations and includes, before anything is left out */
#define RECIPE_MAX_VARS 32
#define RECIPE_MAX_SELECTED 4096 /* values named in all of `exclude`, or in all of `allow_failure` */

/* How many cells must run their GPU tests on a card. */
typedef enum {
    REQUIRE_ANY,
    REQUIRE_ALL,
    REQUIRE_NONE,
} Require;

/* `test` or `gpu_test`. */
typedef struct {
    char *run; /* NULL if the recipe has no such step */
    GStrv reports;
    int retries;
    char *pass; /* a PCRE2 pattern that some line of the output must match, or NULL */
    char *fail; /* a pattern that no line may match, or NULL */
    GStrv secrets;
    /* The rest is for gpu_test only. */
    int gpus;
    Require require;
    char *model;     /* part of the card's name, or NULL for any */
    gint64 memory;   /* the least that the card must have, in bytes */
    char *sanitizer; /* compute-sanitizer's --tool, or NULL */
} TestStep;

typedef enum {
    COVER_FULL,
    COVER_PAIRWISE,
    COVER_EACH_VALUE,
} Cover;

typedef struct {
    char *name;
    Cover cover;
    GStrv on;       /* "push", "tag", "pull_request"; no two tiers share one */
    char *schedule; /* five cron fields, or NULL */
} Tier;

/* Lists and string vectors are empty when the recipe leaves them out, never NULL. */
typedef struct {
    Selector *matrix;   /* only the axes that the recipe gives, the project's own among them */
    GPtrArray *exclude; /* Selector */
    GPtrArray *include; /* Axes, with the matrix's first value for each axis that the entry leaves out */
    GPtrArray *allow_failure; /* Selector */
    GPtrArray *tiers;         /* Tier */
    GStrv needs;              /* names in COMPONENTS */
    GStrv packages;
    GStrv env; /* "NAME=VALUE" in the recipe's order, with $VARIABLES not yet expanded */
    char *fetch;
    char *build;
    GStrv fetch_secrets, build_secrets;
    TestStep test;
    TestStep gpu_test;
    GStrv artifacts; /* paths or glob patterns inside the checkout */
    gboolean verify;
    gint64 memory_limit; /* bytes; 0 leaves it to the operator */
    gint64 time_limit;   /* seconds; 0 leaves it to the operator */
    TriageRules *triage;
} Recipe;

/* `name` is what messages call the file: ".heddle.yml:3:3: unknown key ...". */
Recipe *recipe_parse(const char *name, const char *text, gsize length, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* Every value that the matrix or an include names. The caller frees it. */
Selector *recipe_values(const Recipe *recipe);

/* The names of the secrets that a step asks for; with `step` NULL, those of all steps. The caller frees them.
 */
GStrv recipe_secrets(const Recipe *recipe, const char *step);
gboolean recipe_check_secret_name(const char *name, GError **error);

/* Adds "AXIS=VALUE", as typed after --only, in its canonical spelling. */
gboolean recipe_parse_selection(Selector *selector, const char *text, GError **error);
