/* Checks the `expected` member of a change. A client sends it to avoid overwriting an edit that it has not
 * seen. */
#pragma once

#include "matrix/model/json_codec.h"

/* Fails with a conflict unless each member of `expected`, which may be NULL, equals that of `current`. A name
 * such as "forge.repo" reaches into an object, and a member that is absent counts as null. */
gboolean edit_conflict_check(const json_t *expected, const json_t *current, GError **error);
