/* Checks out the commit that a benchmark is measured against, and finds the recipe that builds it. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

typedef struct {
    Source *source;
    char *recipe_text;
    Recipe *recipe; /* the cell's own */
    gboolean untrusted;
} BaseCheckout;

/* Makes the job's seed. `head` is the cell's own recipe in the head, which also serves a base that has none.
 * The error is HEDDLE_ERROR_RECIPE if the base's recipe is the cause. `base` must start as zeroes. */
gboolean base_checkout_make(const Job *job, const Recipe *head, BaseCheckout *base, GError **error);
void base_checkout_clear(BaseCheckout *base);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BaseCheckout, base_checkout_clear)
