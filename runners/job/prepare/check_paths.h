/* The worker that fetches the commit of a push or pull request, and makes its PathsCheck. */
#pragma once

#include "runners/job/prepare/prepare.h"

/* The hash (see paths_hash.h) of a commit that has been checked out, and whose recipe has been read. NULL if
 * it has none. The caller frees it. */
char *check_paths_hash_prepared(const CheckoutRequest *checkout, const Prepared *prepared);

/* Takes a PrepareRequest as JSON. Returns what paths_check_from_json reads. If anything is wrong, the answer
 * has no hash: the commit is then built, and its preparation reports the error. */
json_t *check_paths_answer(const json_t *request);
