/* The folder that a backup is made in before it gets its name. It holds every secret, so it must not outlive
 * a backup that is killed. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock;     /* tells other backups that the folder is in use */
    int pipe;     /* the cleaner waits for this to close */
    GPid cleaner; /* a process that then removes the folder, unless it has been renamed */
} BackupDraft;

/* Makes it beside `target`, and removes the drafts there that a power cut has left. */
BackupDraft *backup_draft_new(const char *target, GError **error);
/* Returns once the folder is gone. */
void backup_draft_free(BackupDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupDraft, backup_draft_free)
