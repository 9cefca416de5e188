#include "daemon/store/notes.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

void note_free(Note *note)
{
    g_free(note->project);
    g_free(note->text);
    g_free(note->issue);
    g_free(note);
}

static gpointer read_note(sqlite3_stmt *row)
{
    Note *note = g_new(Note, 1);
    *note =
        (Note){column_text(row, 0), column_text(row, 1), column_text(row, 2), sqlite3_column_int64(row, 3)};
    return note;
}

GPtrArray *notes_list(Transaction *transaction, const char *signature, gint64 project, Visibility visibility)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT name, note, issue, muted_until FROM notes JOIN projects ON projects.id = project "
                  "WHERE " IS_VISIBLE "AND signature = ?3 ORDER BY name",
                  "iit", visibility, project, signature);
    return sql_all(transaction, rows, read_note, (GDestroyNotify)note_free);
}

Note *notes_find(Transaction *transaction, gint64 project, const char *signature)
{
    g_autoptr(GPtrArray) notes = notes_list(transaction, signature, project, VISIBILITY_ALL);
    return notes->len ? g_ptr_array_steal_index(notes, 0) : NULL;
}

void notes_save(Transaction *transaction, gint64 project, const char *signature, const Note *note)
{
    sql_run(transaction,
            "REPLACE INTO notes (project, signature, note, issue, muted_until) VALUES (?, ?, ?, ?, ?)",
            "itttn", project, signature, note->text, note->issue, note->muted_until);
}

gboolean store_find_note(Store *store, gint64 project, const char *signature, Note **note, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    *note = notes_find(transaction, project, signature);
    return transaction_finish(transaction, error);
}
