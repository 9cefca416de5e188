/* Lists the device files through which a program reaches a card. The caller frees the results. */
#pragma once

#include <glib.h>

/* `minor` is the N of /dev/nvidiaN, which need not be the card's index. The card's own file comes first. */
GStrv device_files_of_card(unsigned minor);
GStrv device_files_of_instance(unsigned minor, unsigned gpu_instance, unsigned compute_instance);

/* Where this machine has that file: under $HEDDLE_DRIVER_ROOT, if that is set. */
char *device_files_locate(const char *path);

/* Returns "WSL2" or "a Jetson" on those platforms, whose cards use other device files; else NULL. The string
 * is a constant. */
const char *device_files_find_unsupported_platform(void);
