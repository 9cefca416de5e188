/* A process with no threads that has loaded Heddle's libraries and rules, and forks a child for each request.
 * Loading those takes longer than all the rest of a small job. */
#pragma once

#include <glib.h>

#define ROLE_FORK_SERVER "_nursery"

/* Goes either way on the nursery's standard input, a socket that keeps messages apart. */
typedef struct {
    guint worker;  /* a number that the requester picks */
    char role[32]; /* to start it in; then its standard input and output come with the message */
    int signal;    /* or else, to send to all of its processes */
    int status;    /* in the answer, once it has ended: as wait gives it */
} ForkServerMessage;

/* `files` is NULL, or two descriptors. */
gboolean fork_server_send(int socket, const ForkServerMessage *message, const int *files);

/* Serves until the socket is closed, and then exits, which stops every child. Returns only in a child, with
 * its role. */
char *fork_server_serve(void);
