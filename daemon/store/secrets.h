/* Stores a project's secrets, which a recipe's steps can name. */
#pragma once

#include "daemon/store/transaction.h"

/* What may be shown of a secret: everything but its value. */
typedef struct {
    gint64 id;
    char *name;
    gint64 updated_at;
} SecretInfo;

/* Adds the secret, or replaces its value. */
void secrets_save(Transaction *transaction, gint64 project, const char *name, const char *value);
/* How many secrets the project has, apart from that of this name. */
gint64 secrets_count_others(Transaction *transaction, gint64 project, const char *name);
/* "NAME=VALUE" for each of the project's secrets. */
GStrv secrets_read_all(Transaction *transaction, gint64 project);
gboolean store_remove_secret(Store *store, gint64 project, const char *name, GError **error);
/* Returns a list of SecretInfo. */
GPtrArray *store_list_secrets(Store *store, gint64 project, const Page *page, GError **error);

/* Returns "NAME=VALUE" for each of `names` that is a secret of the project. */
GStrv store_find_secrets(Store *store, gint64 project, GStrv names, GError **error);
