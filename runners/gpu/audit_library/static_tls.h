/* Keeps programs starting that the loader could otherwise not start with an audit library.
 *
 * With LD_AUDIT, glibc fixes the size of static thread-local storage before it has loaded the program's
 * libraries. One that needs more than the spare 1.6 KB, such as jemalloc or the runtimes of TSan and LSan,
 * fails with "cannot allocate memory in static TLS block". More room for every program would overflow small
 * thread stacks. So only such a program is executed again, before any of its code has run: with a tunable
 * that makes room, or with no LD_AUDIT where the tunable cannot help. */
#pragma once

#include <link.h>
#include <stdbool.h>

typedef struct {
    char *const *arguments;
    char *const *environment; /* as the kernel laid it out, with the auxiliary vector after it */
    bool has_tunable;
} Startup;

/* Call it for the program, and then for each library that is loaded before the program starts. */
void static_tls_make_room(const Startup *startup, const struct link_map *object);
