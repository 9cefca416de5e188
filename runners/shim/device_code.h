/* Keeps a copy of what a call of nvcc made from each CUDA source, since the build may delete, overwrite or
 * strip its outputs. runners/job/steps/compiled_code.c reads the copies. */
#pragma once

#include <stdbool.h>

/* The folder of the copies, in the wrapper folder. */
#define WRAPPER_DIR_DEVICE_CODE "device-code"
/* A line of a call's record: this word, the path of a copy in that folder, and the source. */
#define RECORD_DEVICE_CODE "code"
/* The name under which the shim stands in for the toolkit's packer of fat binaries. */
#define FATBINARY "fatbinary"

typedef struct DeviceCodeCopies DeviceCodeCopies;

/* Call it before nvcc runs, with the steps of its dry run. */
DeviceCodeCopies *device_code_prepare(const char *steps);
/* Call it once nvcc has succeeded, or the cache has answered. Returns the lines for the call's record. */
char *device_code_keep(const DeviceCodeCopies *copies);

/* Whether it is a regular file, and not a device or a pipe that a build names as an output. */
bool device_code_is_file(const char *path);
/* Returns false, and leaves no copy, unless `from` is a regular file and all of it was copied. */
bool device_code_copy_file(const char *from, const char *to);

/* Becomes the toolkit's fatbinary. This starts no process, since process ids end up in nvcc's output. */
_Noreturn void device_code_run_fatbinary(char **arguments);
