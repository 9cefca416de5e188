/* A project's secrets, which a recipe's steps can name. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

#define MOST_SECRETS 100 /* for each project */

/* Adds it, or replaces its value. */
gboolean store_set_secret(Store *store, gint64 project, const char *name, const char *value, GError **error);
gboolean store_remove_secret(Store *store, gint64 project, const char *name, GError **error);
/* Of json_t, without their values. */
GPtrArray *store_list_secrets(Store *store, gint64 project, const Page *page, GError **error);

/* "NAME=VALUE" for those of the names that the project has. */
GStrv store_find_secrets(Store *store, gint64 project, GStrv names, GError **error);
