/* Implements git's smart HTTP protocol for libgit2, using libcurl. libgit2's own client reads the proxy
 * variables differently from git. */
#pragma once

#include "runners/checkout/auth.h"
#include "runners/checkout/fork_guard.h"
#include "runners/checkout/watchdog.h"

typedef struct {
    GitAuth *auth; /* names the server */
    Watchdog *watchdog;
    ForkGuard *guard;
    char *failure; /* set when a request fails: the cause and the way out. The caller frees it */
} SmartHttp;

/* Answers libgit2's call for a transport, which can only fetch. `http` must outlive it. */
int smart_http_transport(git_transport **out, git_remote *remote, SmartHttp *http);
