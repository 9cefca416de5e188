/* Changes a project's note on a signature. */
#pragma once

#include "daemon/store/notes.h"

/* Each value is used only if its flag is set. NULL or 0 then clears that part of the note. */
typedef struct {
    gboolean sets_text, sets_issue, sets_muted_until;
    const char *text;
    const char *issue;
    gint64 muted_until;
} NoteChange;

/* Returns the note as it now stands. Fails if the project has never seen the signature, and if the change
 * would mute a signature of the category unknown. */
Note *annotate_signature(Store *store, gint64 project, const char *signature, const NoteChange *change,
                         GError **error);
