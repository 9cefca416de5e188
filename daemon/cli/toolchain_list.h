/* How `heddle toolchain` and `heddle doctor` show toolchains. */
#pragma once

#include "runners/toolchain/catalog.h"

/* The working toolchains of the catalog that their names resolve to. Toolkits come first, and each kind is
 * sorted oldest first. */
GPtrArray *toolchains_in_use(const GPtrArray *catalog);
/* "conda-forge", "nvidia", "added" or "found". */
const char *toolchain_source(const Toolchain *toolchain);
/* "sm_50 to sm_121, gcc up to 14, clang up to 19". The caller frees it. */
char *toolkit_describe(const Toolkit *toolkit);

/* {"items": those in use, "others": those that are broken or serve only locks} */
json_t *catalog_to_json(const GPtrArray *catalog);
void catalog_print(const GPtrArray *catalog);

/* The same two for the Toolchains of package_store_list. */
json_t *package_sets_to_json(const GPtrArray *sets);
void package_sets_print(const GPtrArray *sets);
