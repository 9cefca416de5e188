/* A job's own folder on a node, inside the folder that Heddle keeps there. */
#pragma once

#include <glib.h>

typedef struct {
    char *home; /* outlasts the job; holds the node's toolchains, compiler cache and quarantine */
    char *folder;
    char *log, *archive, *seed, *workspace, *artifacts; /* paths in `folder` */
    int lock;
} JobDir;

/* If `home` is NULL, uses this user's folder in /var/tmp. Also removes the folders of jobs that were
 * killed. */
JobDir *job_dir_new(const char *home, GError **error);
/* Also removes the job's folder. */
void job_dir_free(JobDir *job_dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobDir, job_dir_free)

/* Makes and checks the folder for projects' caches in a pool's `cache`. The caller frees its path. */
char *job_dir_open_shared_cache(const char *cache, GError **error);
