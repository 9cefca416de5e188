/* Finds CUDA toolkits and probes what each supports. `folder` is the toolchains' folder, which holds the
 * probe cache. */
#pragma once

#include "matrix/plan/inventory.h"
#include "runners/toolchain/platform.h"

/* Where Debian and Ubuntu keep nvcc, below /usr. */
#define DEBIAN_TOOLKIT "lib/nvidia-cuda-toolkit"

#define TOOLKIT_LICENCE "  licence: NVIDIA's CUDA Toolkit EULA, https://docs.nvidia.com/cuda/eula/\n"

/* The folders with a bin/nvcc, with symlinks resolved. The machine's default toolkit comes first. Runs
 * nothing. */
GStrv toolkit_find_roots(void);
/* The toolkit that this nvcc belongs to, seen through symlinks and wrapper scripts. NULL if unclear. */
char *toolkit_root_of(const char *nvcc);

/* "12.9.86". The caller frees it. */
char *toolkit_version(const char *folder, const char *root, GError **error);
/* "cuda-12.9" for "12.9.86". The caller frees it. */
char *toolkit_name(const char *version);
/* Leaves the pin and the cross runtime unset. The error says why the toolkit cannot be used. */
Toolkit *toolkit_probe(const char *folder, const char *root, GError **error);
json_t *toolkit_machine_pin(const char *folder, const Toolkit *toolkit, GError **error);

/* Takes a toolkit that was put together with a plain include/ and lib/, and adds the other paths that nvcc
 * and CMake look for. A runtime for the other CPU gets the native headers that it lacks. */
gboolean toolkit_link_targets(const char *root, GError **error);
/* The toolkit's own runtime for the other CPU, as an absolute folder, or NULL. The caller frees it. */
char *toolkit_cross_runtime(const Toolkit *toolkit);
/* The components whose headers are in one of these folders. `other_include` may be NULL. */
GStrv toolkit_components_in(const char *include, const char *other_include);
/* The listed components that the toolkit lacks, joined by commas, or NULL. The caller frees it. */
char *toolkit_lacks(const Toolkit *toolkit, char *const *components);

/* Reads the bounds on host compilers from the text of crt/host_config.h. */
void toolkit_read_bounds(Toolkit *toolkit, const char *host_config);
