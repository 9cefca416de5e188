/* What the requests to a forge's API have in common: the address, the token and the pace. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "matrix/model/forge.h"

/* The address of a repository in the API, with no final slash. `repo` is as in Forge. The caller frees it. */
char *forge_api_repository_url(const Forge *forge, const char *repo);

/* As outgoing_request_new, with the forge's token. */
OutgoingRequest *forge_api_request(const Forge *forge, char *url, json_t *body, char *text);
