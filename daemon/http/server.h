/* The HTTP server, on threads of its own. */
#pragma once

#include "daemon/http/request.h"

typedef struct Server Server;

/* `address` is ADDR:PORT; port 0 takes any that is free. The service must outlive it. */
Server *server_start(const ServerContext *shared, const char *address, GError **error);
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

/* Where this machine reaches it, with no final slash. */
const char *server_url(const Server *server);
