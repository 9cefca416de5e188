#include "daemon/store/sessions.h"

#include "daemon/store/tokens_private.h"
#include "runners/system/clock.h"

#define MINUTE_MS G_GINT64_CONSTANT(60000)

static const struct {
    const char *name;
    gint64 lifetime_ms;
    const char *refusal;
} KINDS[] = {
    [SESSION_COOKIE] = {"session", MINUTE_MS * 60 * 24 * SESSION_DAYS, "this session has ended"},
    [SESSION_LINK] = {"link", (MINUTE_MS * LINK_MINUTES),
                      "this link has been used, or is too old; `heddle login` prints another"},
};

char *store_add_session(Store *store, SessionKind kind, gint64 token, GError **error)
{
    g_autofree char *secret = token_make_secret();
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "DELETE FROM sessions WHERE expires_at <= ?", "i", clock_now());
    sql_run(transaction, "INSERT INTO sessions (hash, kind, token, expires_at) VALUES (?, ?, ?, ?)", "ttii",
            hash, KINDS[kind].name, token, clock_now() + KINDS[kind].lifetime_ms);
    return transaction_finish(transaction, error) ? g_steal_pointer(&secret) : NULL;
}

Token *store_use_session(Store *store, SessionKind kind, const char *secret, GError **error)
{
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction =
        kind == SESSION_LINK ? transaction_write(store) : transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   SELECT_TOKENS "JOIN sessions ON token = tokens.id "
                                                 "WHERE sessions.hash = ? AND kind = ? AND expires_at > ?",
                                   "tti", hash, KINDS[kind].name, clock_now());
    g_autoptr(Token) token = sql_next(transaction, rows) ? token_from_row(rows) : NULL;
    if (!token)
        transaction_fail(transaction, HEDDLE_ERROR_NO_TOKEN, "%s", KINDS[kind].refusal);
    else if (kind == SESSION_LINK)
        sql_run(transaction, "DELETE FROM sessions WHERE hash = ?", "t", hash);
    return transaction_finish(transaction, error) ? g_steal_pointer(&token) : NULL;
}

gboolean store_remove_session(Store *store, const char *secret, GError **error)
{
    g_autofree char *hash = token_hash(secret);
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "DELETE FROM sessions WHERE hash = ?", "t", hash);
    return transaction_finish(transaction, error);
}
