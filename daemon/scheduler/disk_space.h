/* Checks the free space on the home's disk. */
#pragma once

#include "daemon/config/config.h"

/* Bytes that this user may still write, or -1 if the file system does not say. */
gint64 disk_space_free_bytes(const Config *config);
/* Fails if there is too little space to start a job. The message names no path, so anyone may read it. */
gboolean disk_space_check(const Config *config, GError **error);
