/* Keeps a forge's token with the host that it was given for. */
#pragma once

#include "daemon/forge/forge.h"

/* Adds to `changes`, which are meant for forge_change, what must follow from them and from the project's move
 * from `old_url` to `new_url`. An api_url on the project's host goes to the new default. The token is
 * cleared if the API then has another host, unless `changes` has a new token. Returns a warning if it cleared
 * the token, else NULL. The caller frees it. */
char *api_host_follow(const Forge *before, const char *old_url, const char *new_url, json_t *changes);
