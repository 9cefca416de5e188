/* Prints signatures and regressions on a terminal. These functions take the API's JSON documents. */
#pragma once

#include "matrix/model/json_codec.h"

/* "since 3f2a91c", "since one of the 16 commits in 1b0c2de..3f2a91c", "fixed in 77aa0c1". The caller frees
 * it. */
char *describe_regression_range(const json_t *regression);
/* Prints, indented, where the signature was seen, its notes, and what fixed it. */
void print_history_signature(const json_t *signature);
/* Prints a cause, a regression or a sighting: its category, the formatted words, and then its text and
 * hint. */
void print_history_failure(const json_t *failure, const char *format, ...) G_GNUC_PRINTF(2, 3);
