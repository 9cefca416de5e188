/* Remembers the submodule commits and LFS files that could be fetched only with the project's credentials. So
 * Heddle asks for each of them without a login once, and not at every build. `id` is the hash of a commit or
 * a file. */
#pragma once

#include "runners/checkout/clone.h"

gboolean private_objects_has(const Checkout *checkout, const RepoUrl *repository, const char *id);
/* If the entry cannot be written, the only cost is that the server is asked again. */
void private_objects_add(const Checkout *checkout, const RepoUrl *repository, const char *id);
