/* Builds the support table: how far a project is known to work with each toolkit, compiler, CPU and sm. */
#pragma once

#include "matrix/model/cell.h"

/* If several cells cover one combination, the status that comes last in this list counts. */
typedef enum {
    SUPPORT_UNKNOWN,
    SUPPORT_UNSUPPORTED,
    SUPPORT_NO_DEVICE_CODE,
    SUPPORT_PARTIAL,
    SUPPORT_LINK_CHECKED,
    SUPPORT_COMPILED,
    SUPPORT_RAN_JIT,
    SUPPORT_RAN,
    SUPPORT_FAILED,
} SupportStatus;

extern const char *const SUPPORT_NAMES[];

typedef struct {
    Axes *axes; /* the built-in ones, with a single sm, and with device only if it is clang */
    SupportStatus status;
    const Cell *cell; /* the cell that gave the status */
} SupportEntry;

/* Returns the SupportEntries of these Cells, sorted by their axes. The entries borrow from the cells. */
GPtrArray *support_table_entries(const GPtrArray *cells);

/* A table with a column for each sm. Entries whose cell's build is not in `current`, a set of gint64 ids, are
 * marked as older. The caller frees it. */
char *support_table_to_markdown(const GPtrArray *entries, GHashTable *current);
