/* Defines Axes, the coordinates of a cell in the matrix, and Selector, a set of such coordinates. Every
 * value is text in its canonical spelling: cuda "12.9", compiler "gcc-12", cpu "aarch64", sm "90a" or, for
 * a fat build, "80+86+89". */
#pragma once

#include "matrix/model/json_codec.h"

#define AXIS_CUDA "cuda"
#define AXIS_COMPILER "compiler"
#define AXIS_CPU "cpu"
#define AXIS_SM "sm"
#define AXIS_DEVICE "device"

/* The value of the cuda axis in a cell with no toolkit. */
#define CUDA_NONE "none"

/* One value for each axis, in order: those above, then the project's own. A cell with `cuda: none` has no
 * sm or device, and a cell may lack a var that another cell has. */
typedef struct {
    GPtrArray *names;
    GPtrArray *values;
} Axes;

Axes *axes_new(void);
Axes *axes_copy(const Axes *axes);
void axes_free(Axes *axes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Axes, axes_free)

/* NULL if there is no such axis. */
const char *axes_get(const Axes *axes, const char *name);
void axes_set(Axes *axes, const char *name, const char *value);
/* FALSE for device, since a var may have that name: see recipe_device_compiler. */
gboolean axis_is_built_in(const char *name);
/* FALSE for a cell that the recipe gives `cuda: none`. A cell that wants a toolkit, on a machine that has
 * none, has the same value but keeps its sm. */
gboolean axes_use_cuda(const Axes *axes);

/* The architectures of the sm axis: several for a fat build, and none with no sm. The caller frees them. */
GStrv axes_architectures(const Axes *axes);
/* For people: "cuda-12.9 gcc-12 x86_64 sm_80 std=17". The caller frees it. */
char *axes_label(const Axes *axes);
/* Two cells have the same key exactly when they have the same axes, in any order. The caller frees the
 * key. */
char *axes_key(const Axes *axes);

json_t *axes_to_json(const Axes *axes);
Axes *axes_from_json(const json_t *json);

/* Orders the values of one axis as people do: 12.9 before 12.10, 90 before 90a before 100. */
int axis_value_compare(const char *a, const char *b);
/* The same for two elements of an array of values, as qsort and g_ptr_array_sort pass them. */
int axis_value_sort(gconstpointer a, gconstpointer b);

/* An axis with several values. */
typedef struct {
    char *name;
    GPtrArray *values;
    GPtrArray *ranges; /* as in axis_range.h; only a selector that a user wrote has any */
} Axis;

/* Whether the value is one of the axis's values, or in one of its ranges. */
gboolean axis_selects(const Axis *axis, const char *value);

/* The cells that have, on each axis named, one of its values. With no axis named, that is every cell. */
typedef struct {
    GPtrArray *axes; /* Axis */
} Selector;

Selector *selector_new(void);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

/* Adds the value to the axis, unless it is there. */
void selector_add(Selector *selector, const char *name, const char *value);
void selector_add_range(Selector *selector, const char *name, const char *range);
const Axis *selector_find(const Selector *selector, const char *name);
/* Values must be equal: "80" does not select the fat build "80+86". A cell that lacks an axis that the
 * selector names does not match. */
gboolean selector_matches(const Selector *selector, const Axes *axes);
/* Whether any of the Selectors matches. */
gboolean selectors_match(const GPtrArray *selectors, const Axes *axes);

/* The JSON form is {AXIS: [VALUE...]}, with no ranges. A NULL selector and JSON null stand for each other. */
json_t *selector_to_json(const Selector *selector);
Selector *selector_from_json(const json_t *json);
