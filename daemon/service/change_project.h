/* Changes a project's settings, secrets and listeners, or removes the project. */
#pragma once

#include "daemon/store/notification_listeners.h"
#include "daemon/store/projects.h"

/* Saves the settings of a project that exists. What was learnt under the old settings is forgotten. */
gboolean project_change(Store *store, const Project *project, GError **error);
/* Adds the secret, or replaces its value. Fails at the project's limit of secrets. */
gboolean project_set_secret(Store *store, gint64 project, const char *name, const char *value,
                            GError **error);
/* Sets the listener's id. Fails at the project's limit of listeners. */
gboolean project_add_listener(Store *store, gint64 project, Listener *listener, GError **error);
/* Fails while one of its builds is unfinished. The project is gone for every reader on return, but its
 * history is left for project_remove_history. */
gboolean project_remove(Store *store, gint64 project, GError **error);
/* Deletes rows of removed projects for about a second, and sets `done` if none is left. */
gboolean project_remove_history(Store *store, gboolean *done, GError **error);
