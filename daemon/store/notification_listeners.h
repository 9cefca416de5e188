/* Stores listeners: the addresses that are notified when one of a project's regressions opens or closes. */
#pragma once

#include "daemon/store/transaction.h"

typedef enum {
    LISTENER_JSON,
    LISTENER_SLACK,
} ListenerFormat;

extern const char *const LISTENER_FORMAT_NAMES[];

typedef struct {
    gint64 id;
    char *url;
    ListenerFormat format;
    gint64 created_at;
    gboolean performance; /* it hears of performance regressions too */
} Listener;

void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/* Sets the listener's id. Returns FALSE if the project has a listener with this URL already. */
gboolean listeners_insert(Transaction *transaction, gint64 project, Listener *listener);
gint64 listeners_count(Transaction *transaction, gint64 project);
gboolean store_remove_listener(Store *store, gint64 project, gint64 id, GError **error);
Listener *store_find_listener(Store *store, gint64 id, GError **error);
GPtrArray *store_list_listeners(Store *store, gint64 project, const Page *page, GError **error);
