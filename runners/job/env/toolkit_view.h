/* A toolkit as steps see it: links into the real one, laid out as NVIDIA's installer does whatever its
 * source, with the shim for its nvcc. */
#pragma once

#include "matrix/plan/inventory.h"

#define VIEW_MOUNT "/usr/local/cuda"

typedef struct {
    const Toolkit *toolkit;
    const char *native_cpu;
    const char *cpu;       /* the cell's, to which include/ and lib64/ lead */
    const char *root;      /* where steps find the real toolkit */
    const char *cross_dir; /* and its files for `cpu`; NULL unless that is another than the native one */
} ToolkitView;

gboolean toolkit_view_make(const ToolkitView *view, const char *folder, GError **error);
/* The path of such a view in `shelf`, made if no job has yet, and not to be changed; NULL if it cannot be. */
char *toolkit_view_share(const ToolkitView *view, const char *shared_folder);
