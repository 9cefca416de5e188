/* Makes sure that a forge's token is sent only to the host that it was given for. */
#pragma once

#include "daemon/forge/forge_settings.h"

/* `changes` are meant for forge_change, and the project moves from `old_url` to `new_url`. This adds the
 * changes that must follow. An api_url on the project's host is reset to the new default. If the API then has
 * another host, the token is cleared, unless `changes` has a new token. Returns a warning if the token was
 * cleared, else NULL. The caller frees the warning. */
char *api_host_follow(const Forge *before, const char *old_url, const char *new_url, json_t *changes);
