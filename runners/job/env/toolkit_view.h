/* A view is a toolkit as steps see it: a folder of links into the real toolkit, with the shim as its nvcc. It
 * has the layout of NVIDIA's installer, wherever the toolkit came from. */
#pragma once

#include "matrix/plan/inventory.h"

#define VIEW_MOUNT "/usr/local/cuda"

typedef struct {
    const Toolkit *toolkit;
    const char *native_cpu;
    const char *cpu;  /* the cell's CPU, to which include/ and lib64/ lead */
    const char *root; /* where steps find the real toolkit */
    /* Where steps find the toolkit's files for `cpu`; NULL if `cpu` is the native CPU. */
    const char *cross_dir;
} ToolkitView;

/* For a cell with no toolkit, whose host compilers still go through the shim. The folder gets only Heddle's
 * own programs. */
gboolean toolkit_view_make_empty(const char *folder, GError **error);
gboolean toolkit_view_make(const ToolkitView *view, const char *folder, GError **error);
/* The path of this view in `shared_folder`, or NULL if it cannot be made. The first job that needs the view
 * makes it, and no job may change it. */
char *toolkit_view_share(const ToolkitView *view, const char *shared_folder);
