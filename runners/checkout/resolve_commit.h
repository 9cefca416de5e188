/* Finds the commit that a name stands for, without a checkout. */
#pragma once

#include "runners/checkout/checkout.h"

/* The full hash of the request's `ref`, which the caller frees. It blocks, forks and fails as checkout_make
 * does. */
char *resolve_commit(const CheckoutRequest *request, GError **error);
