/* The HTTP server, on threads of its own. */
#pragma once

#include "daemon/http/request.h"

typedef struct Server Server;

/* `address` is ADDR:PORT; port 0 takes any free port. `shared` must outlive the server. */
Server *server_start(const ServerContext *shared, const char *address, GError **error);
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

/* The address at which this machine reaches the server, with no final slash. */
const char *server_url(const Server *server);
