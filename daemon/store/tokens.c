#include "daemon/store/tokens.h"

#include "daemon/store/rows.h"
#include "daemon/store/tokens_private.h"
#include "runners/system/clock.h"

#include <sys/random.h>

const char *const SCOPE_NAMES[] = {"read", "trigger", "admin", NULL};

void token_free(Token *token)
{
    g_free(token->name);
    g_free(token->project);
    g_free(token);
}

char *token_make_secret(void)
{
    guchar bytes[32];
    if (getentropy(bytes, sizeof bytes) != 0)
        g_error("the system gives no random numbers");
    g_autofree char *digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
    return g_strconcat("heddle_", digits, NULL);
}

char *token_hash(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

gpointer token_from_row(sqlite3_stmt *row)
{
    Token *token = g_new(Token, 1);
    *token = (Token){
        .id = sqlite3_column_int64(row, 0),
        .name = column_text(row, 1),
        .scope = column_name(row, 2, SCOPE_NAMES),
        .project_id = sqlite3_column_int64(row, 3),
        .project = column_text(row, 4),
        .created_at = sqlite3_column_int64(row, 5),
    };
    return token;
}

gboolean store_add_token(Store *store, Token *token, const char *secret, GError **error)
{
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction = transaction_write(store);
    token->created_at = clock_now();
    if (!sql_run(transaction,
                 "INSERT INTO tokens (name, hash, scope, project, created_at) VALUES (?, ?, ?, ?, ?) "
                 "ON CONFLICT DO NOTHING",
                 "tttni", token->name, hash, SCOPE_NAMES[token->scope], token->project_id, token->created_at))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT, "there is already a token named \"%s\"",
                         token->name);
    token->id = sql_inserted_id(transaction);
    return transaction_finish(transaction, error);
}

gboolean store_set_admin_token(Store *store, const char *secret, GError **error)
{
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "DELETE FROM tokens WHERE name = ? AND hash != ?", "tt", ADMIN_TOKEN_NAME, hash);
    sql_run(
        transaction,
        "INSERT INTO tokens (name, hash, scope, created_at) VALUES (?, ?, 'admin', ?) ON CONFLICT DO NOTHING",
        "tti", ADMIN_TOKEN_NAME, hash, clock_now());
    return transaction_finish(transaction, error);
}

gboolean store_revoke_token(Store *store, const char *name, gint64 within, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!sql_run(transaction, "DELETE FROM tokens WHERE name = ? AND ? IN (0, project)", "ti", name, within))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "there is no such token; `heddle token list` shows them");
    return transaction_finish(transaction, error);
}

GPtrArray *store_list_tokens(Store *store, gint64 within, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        SELECT_TOKENS "WHERE ? IN (0, project) AND tokens.id < ? ORDER BY tokens.id DESC LIMIT ? + 1", "iid",
        within, page->before, page->limit);
    g_autoptr(GPtrArray) tokens = sql_all(transaction, rows, token_from_row, (GDestroyNotify)token_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&tokens) : NULL;
}

Token *store_find_token(Store *store, const char *secret, GError **error)
{
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, SELECT_TOKENS "WHERE hash = ?", "t", hash);
    g_autoptr(Token) token = sql_next(transaction, rows) ? token_from_row(rows) : NULL;
    if (!token)
        transaction_fail(transaction, HEDDLE_ERROR_NO_TOKEN, "this token is unknown, or was revoked");
    return transaction_finish(transaction, error) ? g_steal_pointer(&token) : NULL;
}

gboolean store_has_token(Store *store, gint64 id)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    return sql_next(transaction, sql_query(transaction, "SELECT 1 FROM tokens WHERE id = ?", "i", id));
}
