/* Declares the readers of a recipe's larger keys, for the table in recipe.c. The comment after a reader
 * names the type of its target. */
#pragma once

#include "matrix/model/budget.h"
#include "matrix/recipe/recipe.h"
#include "matrix/yaml/fields.h"

/* recipe.c */
extern const Field RECIPE_FIELDS[];
/* A recipe with every key left out. */
Recipe *recipe_new(void);
/* For a key that the caller of read_fields deals with itself. */
FieldReader skip_field;

/* matrix.c */
FieldReader read_matrix; /* Recipe */
/* Returns the value in its canonical spelling. A list of architectures is one fat build. The caller frees
 * the value. */
char *read_axis_value(const char *axis, const YamlNode *node, GError **error);
/* Fails for a blank or an empty list. */
gboolean expect_values(const char *axis, const YamlNode *node, GError **error);
/* Fails unless the key can name one more var beside the axes of `matrix`. */
gboolean check_var_name(const YamlNode *key, const Selector *matrix, GError **error);
guint64 count_combinations(const Selector *matrix);
gboolean fail_too_many_cells(const YamlNode *node, GError **error);

/* selectors.c. Its readers need the matrix and the includes to have been read. */
FieldReader read_exclude, read_allow_failure; /* Recipe */

/* One AXIS: VALUES of a selector or an include. */
typedef struct {
    const YamlNode *key, *values;
    gboolean under_vars;
} Term;
/* Returns the entry's Terms. */
GArray *read_terms(const YamlNode *entry, GError **error);
/* The built-in axes and those of `known`. The caller frees the list, but not the names. */
const char **list_axis_names(const Selector *known);

/* The state for reading all the selectors under one key. Each must select some cell. */
typedef struct {
    const char *key;
    const char *what; /* what messages call a selector */
    const Recipe *recipe;
    gboolean with_includes;
    Selector *offered; /* the values of the matrix and the includes */
    guint values_read;
} SelectorReader;
SelectorReader selector_reader_new(const char *key, const char *what, const Recipe *recipe);
void selector_reader_clear(SelectorReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectorReader, selector_reader_clear)
Selector *read_selector(SelectorReader *reader, const YamlNode *entry, GError **error);
gboolean read_selectors(SelectorReader *reader, const YamlNode *node, GPtrArray *selectors, GError **error);

/* include.c. It needs the matrix to have been read. */
FieldReader read_include; /* Recipe */

/* overrides.c */
FieldReader read_overrides; /* Recipe */
typedef struct OverrideIndex OverrideIndex;
void override_free(Override *override);
void override_index_free(OverrideIndex *index);
/* Whether this key and value of an override remove a step or the image. */
gboolean override_drops_key(const char *key, const YamlNode *value);

/* cell_settings.c. The node that gives a key its value in a cell's recipe, or NULL. */
const YamlNode *recipe_find_value(const Recipe *own, const char *key);

/* unset_variables.c. Adds to the recipe's warnings too. */
gboolean check_variables_are_set(Recipe *recipe, GError **error);

/* packages.c */
FieldReader read_packages; /* GStrv */
/* Fails unless each package is a valid one with the values that the cell gives its variables. */
gboolean check_package_values(const YamlNode *packages, const Axes *given, GError **error);

/* image.c */
FieldReader read_image; /* RecipeImage */
/* Fails unless the reference is a valid one with the values that the cell gives its variables. */
gboolean check_image_value(const YamlNode *reference, const Axes *given, GError **error);

/* steps.c */
FieldReader read_script;              /* char * */
FieldReader read_fetch, read_build;   /* Recipe */
FieldReader read_test, read_gpu_test; /* TestStep */
FieldReader read_publish;             /* PublishStep */
FieldReader read_checkout_path;       /* char * */
FieldReader read_checkout_paths;      /* GStrv */
FieldReader read_inputs;              /* GStrv */
FieldReader read_gpus;                /* int */
/* Reads a script, or a mapping with `fields`. `run` is the member of the object that gets the command. */
gboolean read_step(const YamlNode *node, const Field *fields, gpointer object, char **run, GError **error);
void test_step_clear(TestStep *step);

/* benchmark.c */
FieldReader read_benchmark; /* BenchmarkStep */

/* paths.c */
FieldReader read_paths; /* GStrv */

/* budgets.c */
FieldReader read_budgets; /* GPtrArray * of Budget */

/* env.c */
FieldReader read_env; /* GStrv */
/* Whether a shell takes it as the name of a variable. */
gboolean is_variable_name(const char *name);

/* secrets.c */
FieldReader read_secrets; /* GStrv */

/* tiers.c */
FieldReader read_tiers; /* Recipe */
void tier_free(Tier *tier);
