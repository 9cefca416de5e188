/* Stores each built cell's manifest. Anyone who may see the cell may see its manifest. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/manifest.h"

/* Replaces any earlier manifest of the cell. */
void manifests_save(Transaction *transaction, gint64 cell, const Manifest *manifest);
void manifests_set_signature(Transaction *transaction, gint64 cell, const char *signature);
/* NULL if the cell has not been built. The caller owns the manifest. */
Manifest *manifests_find(Transaction *transaction, gint64 cell);
/* The same, but fails as not found. */
Manifest *store_find_manifest(Store *store, gint64 cell, GError **error);
