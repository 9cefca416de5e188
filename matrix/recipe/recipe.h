/* Parses and checks a project's .heddle.yml. Every value in the result has its canonical spelling. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/recipe/recipe_file.h"
#include "matrix/triage/triage.h"
#include "matrix/yaml/document.h"

#define RECIPE_MAX_BYTES DOCUMENT_MAX_BYTES
#define RECIPE_MAX_CELLS 10000 /* combinations and includes, before anything is left out */
#define RECIPE_MAX_VARS 32
#define RECIPE_MAX_SELECTED 4096 /* values named in all the selectors under one key, such as `exclude` */
#define RECIPE_MAX_OVERRIDES 256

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
    GStrv inputs;    /* glob patterns for the only files that the step sees; NULL if it sees all */
} TestStep;

typedef struct {
    TestStep step;    /* with only `run`, `reports`, `inputs` and what it asks of a card */
    double threshold; /* the least change of time that counts: 0.03 for 3% */
    int processes;    /* of each side in one round */
} BenchmarkStep;

/* What `publish.on` calls a build that someone asked for. */
#define PUBLISH_ON_MANUAL "manual"

typedef struct {
    char *run; /* NULL if the recipe has no such step */
    GStrv on;  /* the events of a tier, "schedule" or PUBLISH_ON_MANUAL */
    GStrv secrets;
} PublishStep;

/* With $VARIABLES not yet expanded; see recipe_image_reference. */
typedef struct {
    char *from;  /* NULL for the machine's own system */
    char *setup; /* or NULL */
} RecipeImage;

typedef enum {
    COVER_FULL,
    COVER_PAIRWISE,
    COVER_EACH_VALUE,
} Cover;

typedef struct {
    char *name;
    Cover cover;
    GStrv on;           /* "push", "tag", "pull_request"; no two tiers share one */
    char *schedule;     /* five cron fields, or NULL */
    GPtrArray *cells;   /* Selector; if it is empty, the tier starts from all cells */
    gboolean benchmark; /* whether its cells run their benchmark step */
} Tier;

typedef struct Recipe Recipe;

typedef struct {
    Selector *where;
    const YamlNode *node;
    Recipe *values; /* holds what the override sets */
    guint rows;     /* a bit for each row of the table in overrides.c that it sets */
} Override;

/* A bit for each of a recipe's overrides. */
typedef struct {
    guint64 words[RECIPE_MAX_OVERRIDES / 64];
} OverrideSet;

/* Lists and string vectors are empty when the recipe leaves them out, never NULL. A recipe is for one
 * thread. The members that an override can set hold for a cell only in the result of recipe_for_cell. */
struct Recipe {
    Selector *matrix;   /* only the axes that the recipe gives, the project's own among them */
    GPtrArray *exclude; /* Selector */
    GPtrArray *include; /* Axes, with the matrix's first value for each axis that the entry leaves out */
    gboolean has_device_axis; /* FALSE if the recipe has no device, or a var of that name */
    GPtrArray *allow_failure; /* Selector */
    GPtrArray *tiers;         /* Tier */
    GStrv paths;              /* see path_filter.h */
    GStrv needs;              /* names in COMPONENTS */
    GStrv packages;           /* with $VARIABLES not yet expanded; see recipe_packages */
    GStrv env;                /* without the overrides' variables, even in a cell's recipe; see recipe_env */
    RecipeImage image;
    char *fetch;
    char *build; /* NULL if an override drops it */
    GStrv fetch_secrets, build_secrets;
    TestStep test;
    TestStep gpu_test;
    BenchmarkStep benchmark;
    PublishStep publish;
    GStrv artifacts;    /* paths or glob patterns inside the checkout */
    GPtrArray *budgets; /* Budget */
    gboolean verify;
    GStrv verify_ignore; /* glob patterns for the sources that the checks of a cell pass over */
    gint64 memory_limit; /* bytes; 0 leaves it to the operator */
    gint64 time_limit;   /* seconds; 0 leaves it to the operator */
    TriageRules *triage;
    GPtrArray *overrides;        /* Override */
    GPtrArray *override_indexes; /* one for each axis that the overrides name */
    GPtrArray *warnings;         /* sentences, each with its file and line */
    YamlDocument *document;
    /* The rest is set only in a cell's recipe. */
    Recipe *whole; /* owns all that the members point to */
    OverrideSet applied;
    gboolean without_cuda;
};

/* `name` is what messages call the file: ".heddle.yml:3:3: unknown key ...". */
Recipe *recipe_parse(const char *name, const char *text, gsize length, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* The recipe of one cell, with the overrides that select it applied in order. With `cuda: none` it has no
 * `needs`, `gpu_test` or `benchmark`. The cell need not be in the matrix, and `recipe` may be another cell's.
 * No text is copied, so this is cheap. The caller frees the result, which may outlive `recipe`. */
Recipe *recipe_for_cell(const Recipe *recipe, const Axes *axes);
Recipe *recipe_parse_for_cell(const char *text, const Axes *axes, GError **error);
gboolean recipe_key_is_overridable(const char *key);

/* These four take a cell's recipe, and the caller owns what they return. */
/* Its Overrides, in order. */
GPtrArray *recipe_applied_overrides(const Recipe *recipe);
/* "NAME=VALUE" in the order in which to set them, with $VARIABLES not yet expanded. */
GStrv recipe_env(const Recipe *own);
/* Its keys and their values as the recipe writes them, without the keys that only choose cells. `env` is
 * as recipe_env gives it. */
json_t *recipe_settings(const Recipe *own);
char *recipe_settings_hash(const Recipe *own);

/* Whether two recipes of a cell give its benchmark the same script and the same variables. */
gboolean recipe_runs_same_benchmark(const Recipe *own, const Recipe *other);

/* Like recipe_env, with only the overrides' entries that `wanted` accepts. */
typedef gboolean EntryFilter(const Override *override, const char *entry, gconstpointer context);
GStrv recipe_env_filtered(const Recipe *own, EntryFilter *wanted, gconstpointer context);

/* The packages of a cell's recipe, with the variables of its axes expanded, sorted, and each once. The caller
 * frees them. A cell that is not in the matrix may lack a variable, so check them before they are used. */
GStrv recipe_packages(const Recipe *own, const Axes *axes);
gboolean recipe_check_package(const char *spec, GError **error);

/* Whether the recipe or any of its overrides names an image. */
gboolean recipe_has_images(const Recipe *recipe);
/* The image of a cell's recipe with the variables of its axes expanded, or NULL. Check it as a package is
 * checked. The caller frees it. */
char *recipe_image_reference(const Recipe *own, const Axes *axes);
gboolean recipe_check_image(const char *reference, GError **error);
/* Its setup script, which first sets those of the variables that it names; or NULL. The caller frees it. */
char *recipe_image_setup(const Recipe *own, const Axes *axes);
/* Whether the reference or the script depends on the axis. */
gboolean recipe_image_names_axis(const Recipe *own, const char *axis);

/* FALSE for a recipe with includes and no matrix, whose cells are only the includes. */
gboolean recipe_has_combinations(const Recipe *recipe);
guint recipe_count_combinations(const Recipe *recipe);
/* Combinations are numbered with the last axis changing fastest. Those with `cuda: none` have no sm, so only
 * the first of each run of equal ones is returned, and NULL for the others. The caller frees the axes. */
Axes *recipe_combination(const Recipe *recipe, guint number);
/* The Axes of the combinations that no exclude removes, and of the includes. They lack the axes that the
 * recipe leaves to the machine. */
GPtrArray *recipe_cells(const Recipe *recipe);
/* Every value that the matrix or an include names. The caller frees it. */
Selector *recipe_values(const Recipe *recipe);

/* The names of the secrets that a step asks for; with `step` NULL, those of all steps but `publish`. In a
 * whole recipe, that includes the steps of its overrides. The caller frees them. */
GStrv recipe_secrets(const Recipe *recipe, const char *step);
gboolean recipe_check_secret_name(const char *name, GError **error);

/* Adds "AXIS=VALUE", as typed after --only, in its canonical spelling. "AXIS>=VALUE" is short for
 * "AXIS=>=VALUE". A range is added as a value, because a var's value may look like one. */
gboolean recipe_parse_selection(Selector *selector, const char *text, GError **error);
/* Returns such a selection with its ranges as ranges. A text that is among the `offered` values stays a
 * value. */
Selector *recipe_resolve_selection(const Selector *selection, const Selector *offered, GError **error);
