/* The daemon's log: GLib's messages on standard error, one line each. */
#pragma once

#include <glib.h>

/* Call once, before any thread starts. */
void daemon_log_open(void);
/* Whether systemd's journal reads this descriptor. */
gboolean daemon_log_is_journal(int descriptor);
