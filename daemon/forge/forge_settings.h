/* Checks and changes a project's forge settings, and fills in their defaults. */
#pragma once

#include "matrix/model/forge.h"

/* Returns a validated copy of `before`, which may be NULL, with `changes` applied. A null in `changes` clears
 * a member. The default of api_url is derived from the project's URL. */
Forge *forge_change(const Forge *before, const json_t *changes, const char *project_url, GError **error);

/* NULL if neither the type nor the URL implies an address. The caller frees the result. */
char *forge_default_api_url(ForgeType type, const char *project_url);

/* Checks that the daemon could send requests to `url`. `what` names the setting in the error. */
gboolean forge_check_address(const char *url, const char *what, GError **error);
