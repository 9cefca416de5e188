/* Stores each cell's kernels. Within a project, equal lists and equal parts of lists are stored once. Anyone
 * who may see the cell may see its kernels. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/kernel_source.h"

/* A list that is ready to be saved. Encoding is most of the work, so do it before the transaction. */
typedef struct EncodedKernels EncodedKernels;

/* Returns NULL if `list` is NULL or empty. The kernels' symbols are not kept. */
EncodedKernels *kernels_encode(const KernelList *list);
void encoded_kernels_free(EncodedKernels *encoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EncodedKernels, encoded_kernels_free)

/* Replaces any earlier list of the cell. `list` may be NULL. */
void kernels_save(Transaction *transaction, gint64 cell, const EncodedKernels *list);
/* Removes the cell's list, and what no other cell shares. */
void kernels_remove(Transaction *transaction, gint64 cell);

/* Reads only the chunks that two cells do not share, and no launches. */
KernelSource kernels_source(Transaction *transaction);

/* The entries that have exactly this name, without their launches. */
KernelList *store_find_kernels_named(Store *store, gint64 cell, const char *name, GError **error);
/* The list is empty if the cell has none. Whether it is incomplete is in the cell's outcome. */
KernelList *store_find_kernels(Store *store, gint64 cell, GError **error);
