#include "daemon/cli/backup_draft.h"

#include "daemon/store/store.h"
#include "runners/job/workspace.h"
#include "runners/system/tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* Long, so that it is not also the name that someone gave to a whole backup. */
#define SUFFIX ".partial-heddle-draft-"

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* A draft is locked before the database is copied into it, so one without a database may be just starting. */
static void remove_abandoned(const char *parent)
{
    g_auto(GStrv) drafts = tree_match(parent, "*" SUFFIX "??????");
    for (GStrv path = drafts; *path; path++) {
        int lock = tree_has(*path, DATABASE_FILE) ? open_folder(*path) : -1;
        if (lock < 0)
            continue;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            workspace_remove(*path);
        close(lock);
    }
}

/* Out of reach of Ctrl-C, and of a signal to the backup's process group. */
static void leave_session(G_GNUC_UNUSED gpointer context)
{
    setsid();
}

BackupDraft *backup_draft_new(const char *target, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(target);
    remove_abandoned(parent);
    g_autofree char *path = g_strconcat(target, SUFFIX "XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot make %s: %s", target, g_strerror(errno));
        return NULL;
    }
    BackupDraft draft = {0};
    char *line[] = {"/bin/sh", "-c", "read -r _; exec rm -rf -- \"$0\"", path, NULL};
    if (!g_spawn_async_with_pipes(NULL, line, NULL, G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL,
                                  &draft.cleaner, &draft.pipe, NULL, NULL, error)) {
        rmdir(path);
        return NULL;
    }
    /* Where folders cannot be locked, no other backup can lock this one to remove it. */
    draft.lock = open_folder(path);
    flock(draft.lock, LOCK_EX);
    draft.path = g_steal_pointer(&path);
    return g_memdup2(&draft, sizeof draft);
}

void backup_draft_free(BackupDraft *draft)
{
    close(draft->pipe);
    waitpid(draft->cleaner, NULL, 0);
    close(draft->lock);
    g_free(draft->path);
    g_free(draft);
}
