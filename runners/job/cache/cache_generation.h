/* Keeps the results of a commit that a force-push removed away from forks.
 *
 * The name of a branch's public scope holds a random text, its generation. For each branch, the daemon's
 * cache folder has a record of the generation, and of a commit that reaches every commit that may have
 * written to it. A new generation is an empty scope on every machine, and builds that still run keep writing
 * to the old one. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/job/cache/cache_scope.h"

/* Every member is borrowed. Any pointer but `folder` and `commit` may be NULL. */
typedef struct {
    const char *folder; /* the project's cache folder */
    const char *commit;
    const char *ref; /* in full, or a branch's name */
    const char *default_branch, *base, *head;
    gboolean untrusted;
} GenerationRequest;

/* Finds the generations that a build may use, and records its commit. Call it in a worker, after the checkout
 * was made from `checkout`. A branch whose record cannot be saved gets no generation. */
ScopeGenerations cache_generations_find(const GenerationRequest *request, const CheckoutRequest *checkout);

void cache_generations_clear(ScopeGenerations *generations);
json_t *cache_generations_to_json(const ScopeGenerations *generations);
ScopeGenerations cache_generations_from_json(const json_t *json);
