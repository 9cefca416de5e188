/* What a repository holds, without a checkout. These block, and fork: call them in a child. */
#pragma once

#include "runners/checkout/checkout.h"

typedef struct {
    char *ref;
    char *commit;  /* for an annotated tag, the commit that it is of */
    char *message; /* the start of a branch's commit message; NULL for a tag */
} RefTip;

typedef struct {
    char *ref;       /* the request's, in full; NULL if that is no ref */
    GPtrArray *tips; /* Tip: each branch and tag */
    char *recipe;    /* the text of the recipe there, or NULL */
} RefListing;

RefListing *ref_listing_make(const CheckoutRequest *request, GError **error);
void ref_listing_free(RefListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RefListing, ref_listing_free)

/* Carries out a CheckoutRequest in JSON, and returns the answer that ref_listing_from_json reads, an error
 * included. */
json_t *ref_listing_answer(const json_t *request);
RefListing *ref_listing_from_json(const json_t *answer, GError **error);
