/* When the daemon contacts a project's repository, to list its refs or to read its schedules. Times are
 * milliseconds since 1970. */
#pragma once

#include <glib.h>

typedef struct {
    const char *project;
    gint64 interval;           /* the seconds between polls of its refs, or 0 */
    const char *own_recipe;    /* the recipe that an admin has set, or NULL */
    gint64 newest_build;       /* its newest planned build, or 0 */
    const char *newest_recipe; /* of that build */
    gboolean has_schedules;
    gint64 next_schedule; /* the earliest due time among them, or 0 */

    /* The last poll. */
    gboolean was_polled;
    gint64 polled_at;
    gboolean failed;
    gint64 polled_build;       /* what `newest_build` was then */
    const char *polled_recipe; /* what `own_recipe` was then */
} PollFacts;

/* A project with polling off is contacted only for its schedules: when one is due, or when they may have
 * changed. If that fails, it is tried again after a minute. */
gboolean poll_is_due(const PollFacts *facts, gint64 now);

/* Which of a project's settings have just changed. */
typedef struct {
    gboolean url, credentials, forge, default_branch, recipe_file;
    gboolean polls_refs; /* polling is on, after the change */
} ProjectChange;

/* What to forget of the last poll. */
typedef struct {
    gboolean time;  /* so that the next poll need not wait */
    gboolean tips;  /* so that the next poll builds only the default branch, as a first poll does */
    gboolean build; /* so that the schedules are read again */
} PollReset;

PollReset poll_reset_after(const ProjectChange *change);
