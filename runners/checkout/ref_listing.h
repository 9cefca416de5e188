/* Lists a repository's branches and tags, and reads its recipe, without a checkout. These functions block and
 * fork, so call them in a worker. */
#pragma once

#include "runners/checkout/checkout.h"

typedef struct {
    char *ref;
    char *commit;  /* for an annotated tag, the tagged commit */
    char *message; /* the start of a branch's commit message; NULL for a tag */
} RefTip;

typedef struct {
    char *ref;       /* the request's ref in full; NULL if the request named no ref */
    GPtrArray *tips; /* RefTip, for each branch and tag */
    char *recipe;    /* the text of the recipe at the request's ref, or NULL */
} RefListing;

RefListing *ref_listing_make(const CheckoutRequest *request, GError **error);
void ref_listing_free(RefListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RefListing, ref_listing_free)

/* Runs a CheckoutRequest given as JSON. Returns the answer that ref_listing_from_json reads, which may hold
 * an error. */
json_t *ref_listing_answer(const json_t *request);
RefListing *ref_listing_from_json(const json_t *answer, GError **error);

/* Starts libgit2 ahead of its first use, in a process that forks the workers which list or check out. */
void ref_listing_preload(void);
