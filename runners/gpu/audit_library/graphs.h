/* Knows which kernels each executable graph launches. It reads a graph's nodes from the driver, so captured
 * nodes and nodes that a program added are alike. Call each function after the driver has accepted the same
 * change. `handle` is a CUgraphExec. As in CUDA, only one thread at a time may change a graph. */
#pragma once

#include "runners/gpu/audit_library/driver.h"

#include <stdbool.h>

void graphs_instantiate(const Driver *driver, void *handle, void *graph);
/* Call this one before the driver, which may give the handle to another thread at once. */
void graphs_destroy(void *handle);

/* Takes the kernels of `graph`: for the whole executable if `child_node` is NULL, else for that node. */
void graphs_update(const Driver *driver, void *handle, void *child_node, void *graph);
void graphs_set_kernel(const Driver *driver, void *handle, void *node_handle, const KernelNodeParams *params);
void graphs_set_enabled(void *handle, void *node_handle, bool enabled);

/* Counts one launch for each enabled kernel node. */
void graphs_count_launch(void *handle);
