/* Checks whether a ref reaches a commit that has been fetched. This blocks, so call it in a worker. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/revision.h"

/* Opens the repository that a checkout of `commit` was made from, and asks no server. NULL if that fails. */
Revision *reachability_find_fetched(const CheckoutRequest *request, const char *commit);
/* Returns the ancestry (see ancestry_read) of a branch's tip in that repository, or NULL if it has no such
 * branch. The caller frees the text. */
char *reachability_trace_branch(const Revision *fetched, const char *branch);
/* The hash of the nearest commit that a branch shares with the revision, or NULL. The caller frees it. */
char *reachability_find_merge_base(const Revision *fetched, const char *branch);

/* Returns the ancestry (see ancestry_read) of the commit that `ref` pointed at when `commit` was fetched.
 * Returns NULL unless the ref pointed at `commit`, or is a branch that reaches it. `ref` is a full ref or a
 * branch's name. The caller frees the text. */
char *reachability_trace_ref(const CheckoutRequest *request, const char *ref, const char *commit);
