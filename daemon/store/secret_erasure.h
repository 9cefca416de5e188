/* Erases deleted secrets from the database's files. */
#pragma once

#include "daemon/store/transaction.h"

/* Call this after a commit that removed or replaced a secret, a credential, a forge's token or a listener.
 * The old value is gone from the files on return, unless a reader, such as a backup, still has an older
 * snapshot open. In that case the main loop tries again every second. */
void store_erase_deleted(Store *store);
/* Calls transaction_finish, and then store_erase_deleted. */
gboolean store_finish_and_erase(Store *store, Transaction *transaction, GError **error);
