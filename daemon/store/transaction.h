/* A transaction on the database. After its first error, every statement does nothing and gives no row. So a
 * function runs straight through, and checks once, at transaction_finish. */
#pragma once

#include "daemon/store/store.h"

typedef struct Transaction Transaction;

/* A reader sees one moment of the database, and never waits for a writer. Writers take turns on one
 * connection. */
Transaction *transaction_read(Store *store);
Transaction *transaction_write(Store *store);
/* For a write that is simply done again if a power cut loses it, so that the commit need not wait for the
 * disk. The write survives a kill, and reaches the disk no later than the next ordinary write. */
Transaction *transaction_write_progress(Store *store);
/* Work that may be long is done in many transactions, so that other writers get their turn. Each goes on
 * while this is TRUE. */
gboolean transaction_has_time_left(const Transaction *transaction);
/* Commits, or reports the first error. */
gboolean transaction_finish(Transaction *transaction, GError **error);
/* Discards the changes, and reports the first error. */
gboolean transaction_roll_back(Transaction *transaction, GError **error);
/* Rolls back whatever was not finished. */
void transaction_free(Transaction *transaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_free)

/* Sets the transaction's error, unless it has one already. */
void transaction_fail(Transaction *transaction, HeddleError code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
