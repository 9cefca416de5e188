#include "daemon/service/annotate_signature.h"

#include "daemon/store/signatures.h"

static void check_change(Transaction *transaction, gint64 project, const char *signature,
                         const NoteChange *change)
{
    Category category;
    if (!signatures_find_category(transaction, project, signature, &category))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "there is no such signature in this project");
    else if (category == CATEGORY_UNKNOWN && change->sets_muted_until && change->muted_until)
        transaction_fail(
            transaction, HEDDLE_ERROR_CONFLICT,
            "a signature of the category unknown may stand for any fault, so it cannot be muted; "
            "give the recipe a triage rule for it");
}

static void replace_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

Note *annotate_signature(Store *store, gint64 project, const char *signature, const NoteChange *change,
                         GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    check_change(transaction, project, signature, change);
    g_autoptr(Note) note = notes_find(transaction, project, signature);
    if (!note)
        note = g_new0(Note, 1);
    if (change->sets_text)
        replace_text(&note->text, change->text);
    if (change->sets_issue)
        replace_text(&note->issue, change->issue);
    if (change->sets_muted_until)
        note->muted_until = change->muted_until;
    notes_save(transaction, project, signature, note);
    g_autoptr(Note) saved = notes_find(transaction, project, signature);
    return transaction_finish(transaction, error) ? g_steal_pointer(&saved) : NULL;
}
