/* Declares the readers of a recipe's larger keys, for the table in recipe.c. The comment after a reader
 * names the type of its target. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "matrix/yaml/fields.h"

/* matrix.c */
FieldReader read_matrix; /* Recipe */
/* Returns the value in its canonical spelling. A list of architectures is one fat build. The caller frees
 * the value. */
char *read_axis_value(const char *axis, const YamlNode *node, GError **error);
/* Fails for a blank or an empty list. */
gboolean expect_values(const char *axis, const YamlNode *node, GError **error);
guint64 count_combinations(const Selector *matrix);
gboolean fail_too_many_cells(const YamlNode *node, GError **error);

/* include_exclude.c. Each reader needs the matrix to have been read, and read_allow_failure needs the
 * includes too. */
FieldReader read_include, read_exclude, read_allow_failure; /* Recipe */

/* steps.c */
FieldReader read_fetch, read_build;   /* Recipe */
FieldReader read_test, read_gpu_test; /* TestStep */
FieldReader read_checkout_paths;      /* GStrv */
void test_step_clear(TestStep *step);

/* env.c */
FieldReader read_env; /* GStrv */
/* Whether a shell takes it as the name of a variable. */
gboolean is_variable_name(const char *name);

/* secrets.c */
FieldReader read_secrets; /* GStrv */

/* tiers.c */
FieldReader read_tiers; /* GPtrArray * of Tier */
void tier_free(Tier *tier);
