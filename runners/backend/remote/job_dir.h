/* A job's own folder on a node, inside the folder that Heddle keeps there. */
#pragma once

#include <glib.h>

typedef struct {
    char *home; /* which outlasts it, with the node's toolchains, compiler cache and quarantine */
    char *folder;
    char *log, *archive, *seed, *workspace, *artifacts; /* in that */
    int lock;
} JobDir;

/* `home` NULL means this user's in /var/tmp. Also clears the rooms of jobs that were killed. */
JobDir *job_dir_new(const char *home, GError **error);
/* Removes its folder. */
void job_dir_free(JobDir *job_dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobDir, job_dir_free)
