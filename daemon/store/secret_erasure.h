/* Takes deleted secrets out of the database's files. */
#pragma once

#include "daemon/store/sql.h"

/* Call it after a commit that removed or replaced a secret, a credential, a forge's token or a listener. The
 * old value is gone from the files when it returns, unless a reader, such as a backup, still has an older
 * snapshot open. Then the main loop tries again every second. */
void store_erase_deleted(Store *store);
/* transaction_finish, and then that. */
gboolean store_finish_and_erase(Store *store, Transaction *transaction, GError **error);
