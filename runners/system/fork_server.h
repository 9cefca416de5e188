/* The fork server is a process with no threads that has loaded Heddle's libraries and rules, and forks a
 * worker for each request. Loading those takes longer than all the rest of a small job. */
#pragma once

#include <glib.h>

#define ROLE_FORK_SERVER "_fork_server"

/* Sent in both directions on the fork server's standard input, a socket that keeps message boundaries. */
typedef struct {
    guint worker;  /* a number that the requester picks */
    char role[32]; /* starts a worker in this role; its standard input and output come with the message */
    int signal;    /* if not 0, send this signal to all of the worker's processes instead */
    int status;    /* in the reply, once the worker has ended: its wait status */
} ForkServerMessage;

/* `files` is NULL, or two descriptors. */
gboolean fork_server_send(int socket, const ForkServerMessage *message, const int *files);

/* Serves until the socket is closed, and then exits, which stops every worker. Returns only in a worker, with
 * the worker's role. `preload` is called before each fork, and must start no thread. */
char *fork_server_serve(void (*preload)(const char *role));
