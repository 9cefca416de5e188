#include "daemon/store/manifests.h"

#include "daemon/store/rows.h"

void manifests_save(Transaction *transaction, gint64 cell, const Manifest *manifest)
{
    sql_run(transaction, "REPLACE INTO manifests (cell, manifest) VALUES (?, ?)", "ij", cell,
            manifest_to_json(manifest));
}

void manifests_set_signature(Transaction *transaction, gint64 cell, const char *signature)
{
    sql_run(transaction,
            "UPDATE manifests SET manifest = json_set(manifest, '$.signature', ?) WHERE cell = ?", "ti",
            signature, cell);
}

Manifest *manifests_find(Transaction *transaction, gint64 cell)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT manifest FROM manifests WHERE cell = ?", "i", cell);
    g_autoptr(json_t) json = sql_next(transaction, row) ? column_json(row, 0) : NULL;
    return manifest_from_json(json);
}

Manifest *store_find_manifest(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(Manifest) manifest = manifests_find(transaction, cell);
    if (!manifest)
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "there is no such manifest: the cell has not been built");
    return transaction_finish(transaction, error) ? g_steal_pointer(&manifest) : NULL;
}
