/* Starts a program without copying this process. GLib forks whenever a child needs a setting of its own, and
 * with all of Heddle's libraries mapped, a fork costs more than a short program does. */
#pragma once

#include <glib.h>

typedef struct {
    int source; /* a descriptor of this process */
    int target; /* its number in the program, 1 or more */
} SpawnFile;

typedef struct {
    const char *const *arguments;   /* the first is looked up on this process's PATH */
    const char *const *environment; /* NULL for that of this process */
    const SpawnFile *files;         /* the program gets only these, and /dev/null as its input */
    gsize file_count;
    /* NULL, or a function that the child calls before it arranges its files. The child shares this process's
     * memory, so the function may only make system calls. It returns FALSE with errno set. */
    gboolean (*set_up)(gconstpointer context);
    gconstpointer context;
} SpawnRequest;

/* Returns the child, which the caller waits for, or -1. The program starts with no signal blocked or ignored,
 * whatever Heddle has inherited. */
GPid spawn_start(const SpawnRequest *request, GError **error);
