/* The temporary folder in which a backup is made before it gets its final name. The folder holds every
 * secret, so it must be removed even if the backup is killed. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock;     /* tells other backups that the folder is in use */
    int pipe;     /* the cleaner waits for this to close */
    GPid cleaner; /* a process that then removes the folder, unless it has been renamed */
} BackupTempFolder;

/* Makes the folder beside `target`. Also removes temporary folders that a power cut has left there. */
BackupTempFolder *backup_temp_folder_new(const char *target, GError **error);
/* Returns once the folder is gone. */
void backup_temp_folder_free(BackupTempFolder *temp_folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupTempFolder, backup_temp_folder_free)
