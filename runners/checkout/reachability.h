/* Which refs lead to a commit that has been fetched. These block: call them in a child. */
#pragma once

#include "runners/checkout/checkout.h"

/* The ancestry, as ancestry_read gives it, of where a ref pointed when `commit` was fetched. It is NULL
 * unless the ref was at that commit, or is a branch that leads to it. `ref` is in full, or a branch's name.
 * The caller frees it. */
char *reachability_trace_ref(const CheckoutRequest *request, const char *ref, const char *commit);
