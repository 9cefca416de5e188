/* Asks a clang whether it can compile CUDA with a toolkit, and for which architectures. No table can tell:
 * clang warns of every toolkit that is newer than itself, and works with most of them. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* Adds a ClangSupport to the inventory for each pair of its toolkits and clangs that a `device: clang` cell
 * uses. `cells` are Axes, or NULL for all the recipe's. An answer is cached
 * unless the machine was at fault. Blocks. */
void clang_probe_cells(const ToolchainSettings *settings, const Recipe *recipe, const GPtrArray *cells,
                       Inventory *inventory);
