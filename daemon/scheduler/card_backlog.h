/* Bounds the number of built cells that wait for a card, since each keeps its workspace on disk. */
#pragma once

#include <glib.h>

#define BACKLOG_PER_PROJECT 8
#define BACKLOG_IN_ALL 32

/* One active build. */
typedef struct {
    gint64 project;
    gboolean background;
    int waiting;        /* its built cells that wait for a card */
    int building;       /* its running cells that will wait for one */
    gboolean may_build; /* the decision: whether it may start a cell that will wait for a card */
} CardBacklog;

/* A project builds no further cell for a card while BACKLOG_PER_PROJECT of its cells wait. While
 * BACKLOG_IN_ALL of all projects wait, it builds one only if it has no other. Cells of background builds,
 * which get a card last, hold back only background builds.
 *
 * A build is held back only by cells that need no slot to end, or have one, so it always gets its turn. */
void card_backlog_decide(CardBacklog *builds, int count);
