/* Finds the device code in a file that anyone may have written. It reads objects, programs, shared libraries,
 * cubins, fat binaries and PTX, also inside static libraries, wheels, and zip and tar archives.
 *
 * Neither function fails. A file of another kind has no images. What is cut short, of an unknown version or
 * past a limit is `unreadable`. */
#pragma once

#include "matrix/model/device_code.h"

/* Of one image or one member of an archive, when it is unpacked. */
#define DEVICE_CODE_MAX_PART_BYTES (G_GINT64_CONSTANT(1) << 30)
/* Of all that is unpacked from one file. */
#define DEVICE_CODE_MAX_TOTAL_BYTES (G_GINT64_CONSTANT(8) << 30)
/* A static library in a wheel in a tar archive has a depth of 3. */
#define DEVICE_CODE_MAX_ARCHIVE_DEPTH 3

DeviceCode *device_code_read(const void *data, gsize size);
/* Nothing may change the file meanwhile. */
DeviceCode *device_code_read_file(const char *path);
