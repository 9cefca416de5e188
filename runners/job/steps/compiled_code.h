/* Reads the device code that the shim kept of each compile. */
#pragma once

#include "matrix/model/device_code.h"

/* The device code of one call of nvcc. */
typedef struct CompiledCode CompiledCode;

/* `records` is the path of the shim's file of records. */
CompiledCode *compiled_code_new(const char *records);
void compiled_code_free(CompiledCode *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompiledCode, compiled_code_free)

/* Takes each line of the call's record, and ignores those that are not about device code. */
void compiled_code_read_line(CompiledCode *compiled, const char *line);
/* What the call made from a source, which is named as in the dry run's --orig_src_path_name. NULL if that is
 * not known, as when the compile failed. The caller owns the result. */
DeviceCode *compiled_code_load(const CompiledCode *compiled, const char *source);

/* A DeviceCode for each device link of the cell so far, in no order. The caller owns the result. */
GPtrArray *compiled_code_load_links(const char *wrapper_dir);
