/* The kernels that a cell built, and how often each was launched. */
#pragma once

#include "matrix/model/device_code.h"
#include "matrix/model/json_codec.h"

#define LAUNCHES_UNKNOWN (-1)

/* One kernel, for one architecture. The same kernel has the same `name` and `source` in every cell. */
typedef struct {
    char *name;      /* see kernel_name.h */
    char *source;    /* relative to the checkout, if it is inside */
    char *sm;        /* of its machine code, else of its PTX */
    char *symbol;    /* mangled, as the driver knows it. Jobs pass it on, but the store does not keep it */
    gint64 launches; /* LAUNCHES_UNKNOWN if no GPU step could have been seen to launch it */
    KernelFigures figures;
} Kernel;

typedef struct {
    GPtrArray *kernels;  /* Kernel, in the order of name, source and sm */
    gboolean incomplete; /* some compile's device code could not be read, so the cell may have more kernels */
    /* If what could not be read may be machine code: its first source, with the reason. Not in the JSON. */
    char *unreadable;
} KernelList;

/* The architectures of one kernel count once. */
typedef struct {
    gint64 built;
    gint64 ran;          /* launched at least once */
    gint64 not_run;      /* known not to have been launched. Both are 0 if no launches were counted */
    gboolean incomplete; /* as in the list */
    gboolean
        hashed; /* the list has entries, and each has a `code_hash`. FALSE if Heddle did not yet measure */
} KernelCounts;

KernelList *kernel_list_new(void);
void kernel_list_free(KernelList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelList, kernel_list_free)

/* What one source compiled to. `code` may be NULL, if it is not known. */
typedef struct {
    const char *source; /* NULL for the result of a device link */
    const DeviceCode *code;
} SourceCode;

/* An instance of a template is listed once, under the first of its sources in alphabetical order. A kernel
 * that was compiled or linked several times has the worst of each figure. One that is relocatable has the
 * figures of its device links, if it had any. */
KernelList *kernel_list_from_sources(const SourceCode *sources, gsize count);
/* Adds a copy of each entry of `more`, unless the list has its symbol for that sm. Entries do not move. */
void kernel_list_merge(KernelList *list, const KernelList *more);

/* `list` may be NULL. */
KernelCounts kernel_list_count(const KernelList *list);
/* One entry of each kernel that is known not to have been launched. The list still owns the entries. */
GPtrArray *kernel_list_find_not_run(const KernelList *list);

/* As users see it. */
json_t *kernel_to_json(const Kernel *kernel);
json_t *kernel_counts_to_json(const KernelCounts *counts);
KernelCounts kernel_counts_from_json(const json_t *json);
/* As jobs pass it on. NULL gives NULL, in both directions. */
json_t *kernel_list_to_json(const KernelList *list);
KernelList *kernel_list_from_json(const json_t *json);

/* What the build alone decides of a kernel, which is what equal builds share in the store. */
json_t *kernel_to_stored_json(const Kernel *kernel);
/* Returns the new entry, which the list owns. */
Kernel *kernel_list_add_stored(KernelList *list, const json_t *json);
