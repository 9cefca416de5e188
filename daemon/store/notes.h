/* Stores notes. A note is what one project has recorded about one signature. */
#pragma once

#include "daemon/store/transaction.h"

typedef struct {
    char *project;
    char *text;         /* or NULL */
    char *issue;        /* a URL, or NULL */
    gint64 muted_until; /* milliseconds since 1970, or 0 */
} Note;

void note_free(Note *note);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Note, note_free)

/* Returns the signature's Notes, in the order of their projects' names. `project` may be 0. */
GPtrArray *notes_list(Transaction *transaction, const char *signature, gint64 project, Visibility visibility);
/* NULL if the project has no note on the signature. */
Note *notes_find(Transaction *transaction, gint64 project, const char *signature);
/* Adds or replaces the note. Its `project` is not used. */
void notes_save(Transaction *transaction, gint64 project, const char *signature, const Note *note);

/* Sets `note`, to NULL if there is none. */
gboolean store_find_note(Store *store, gint64 project, const char *signature, Note **note, GError **error);
