/* The folder that a backup is made in before it gets its name. It holds every secret, so it must not outlive
 * a backup that is killed. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock;     /* tells other backups that the folder is in use */
    int pipe;     /* the cleaner waits for this to close */
    GPid cleaner; /* a process that then removes the folder, unless it has been renamed */
} BackupTempFolder;

/* Makes it beside `target`, and removes the drafts there that a power cut has left. */
BackupTempFolder *backup_temp_folder_new(const char *target, GError **error);
/* Returns once the folder is gone. */
void backup_temp_folder_free(BackupTempFolder *temp_folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupTempFolder, backup_temp_folder_free)
